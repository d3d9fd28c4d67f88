"""Versions of the same items, compared within items."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.science import cells
from analysis.science.cells import Answers, Layout
from analysis.science.comparison import Row
from modelruns.science.intervals import mean, over_items


def contrast_rows(values: np.ndarray, versions: Sequence[str], windows: Sequence[int]) -> Iterator[Row]:
    """Each version less the first, of `values[item and version, window]`: over all windows, then at each.

    Intervals are corrected for the number of versions.
    """
    by_item = values.reshape(-1, len(versions), values.shape[-1])
    for index, version in enumerate(versions[1:], 1):
        more = by_item[:, index] - by_item[:, 0]
        columns = [(None, mean(more)), *(zip(windows, more.T, strict=True) if len(windows) > 1 else ())]
        for window, own in columns:
            about = {
                "version": version,
                "against": versions[0],
                "window": window,
                "n_items": int(np.isfinite(own).sum()),
            }
            yield about | over_items(own).columns(len(versions) - 1)


def evened(layout: Layout, people: Answers, versions: int, rng: np.random.Generator) -> Answers:
    """As many answers in a cell for each version of an item: fewer alone would change a deficit or an entropy."""
    sizes = cells.sizes_of(people)
    table = np.reshape([sizes[cell] for cell in layout.cells()], (len(layout.items) // versions, versions, -1))
    least = dict(zip(layout.cells(), table.min(1).repeat(versions, axis=0).ravel().tolist(), strict=True))
    return people if least == sizes else cells.thinned(people, least, rng)
