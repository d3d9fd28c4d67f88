"""Equal numbers of answers for the texts that are compared."""

from itertools import product

import numpy as np

from analysis.science import cells
from analysis.science.cells import Answers, Layout
from stimuli.science.design import NORMAL
from stimuli.science.factors import Versions


def evened(layout: Layout, people: Answers, versions: Versions, rng: np.random.Generator) -> Answers:
    """Random subsets of the answers, since fewer answers alone would change a deficit or an entropy.

    An item's versions get equally many. If a factor varies between items, so do all items that have answers.
    """
    sizes = cells.sizes_of(people)
    even = {cell: sizes[cell] for cell in layout.cells()}
    groups = [layout.items] if versions.between else list(versions.items.values())
    for numbers, condition, window in product(groups, [NORMAL, *layout.conditions], layout.windows):
        filled = [cell for cell in ((number, condition, window) for number in numbers) if sizes[cell]]
        even.update(dict.fromkeys(filled, min((sizes[cell] for cell in filled), default=0)))
    return people if even == sizes else cells.thinned(people, even, rng)
