"""What a study can measure. Each measure is a class in a file of this package, with its formula and its description."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.science.study import Material, Options, Pool
from iwproject import kinds


class Facts(NamedTuple):
    """What a measure's description may mention. `reference` describes the model that scored the answers, if any did."""

    unit: str
    reference: str
    shortest_window: int | None
    options: Options


class Measure(kinds.Kind):
    """`axis` labels a figure's axis of its values, and `change` one of differences between them."""

    axis: str
    change: str
    needs_reference = False
    needs_intact_texts = True
    needs_targets = False

    def values(self, material: Material, options: Options, pool: Pool) -> Iterator[tuple[str, np.ndarray]]:
        """Each source with its values [condition, item, window]: first the people, then any models.

        The conditions are the layout's `measured_conditions`. A cell without answers is NaN.
        """
        raise NotImplementedError

    def method(self, facts: Facts) -> str:
        """How it was computed, for the report's Methods."""
        raise NotImplementedError


MEASURES = {name: kind() for name, kind in kinds.find(Measure).items()}
