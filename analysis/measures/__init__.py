"""What a study can measure. Each measure is a class in a file of this package, with its formula and its description."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from analysis.science import comparison, crossed, factorial, jackknife, versions
from analysis.science.factorial import Factorial
from analysis.science.measured import Measured
from analysis.science.study import Material, Options, Pool
from iwproject import kinds


class Facts(NamedTuple):
    """What a measure's description may mention. `reference` describes the model that scored the answers, if any did.

    `category` is the study's outcome, if that is a category.
    """

    unit: str
    reference: str
    shortest_window: int | None
    options: Options
    category: str = ""


class Measure(kinds.Kind):
    """`axis` labels a figure's axis of its values, and `change` one of differences between them.

    `noun` names it in a sentence. No mean of it lies outside the `bounds`.
    """

    axis: str
    change: str
    noun: str
    bounds = (-np.inf, np.inf)
    # Whether each answer has a value of its own, as against one value for all the answers to a text.
    is_of_single_answers = False
    needs_reference = False
    needs_intact_texts = True

    def values(self, material: Material, options: Options, pool: Pool) -> Iterator[tuple[str, Sequence[Measured]]]:
        """Each source with its values in each condition: first the people, then any models.

        The conditions are the layout's `measured_conditions`. A cell without answers is NaN.
        """
        raise NotImplementedError

    def factorials(self, material: Material, options: Options) -> Iterator[tuple[str, str, Factorial]]:
        """Each source and condition with its values by the study's factors, the most thorough damage first."""
        pool = material.pool(options)
        layout = pool.layout
        evened = versions.evened(layout, pool.people, material.versions, comparison.generator(pool.name))
        for source, values in self.values(material, options, pool._replace(people=evened)):
            for condition, own in reversed(list(zip(layout.measured_conditions, values, strict=True))):
                yield (
                    source,
                    condition,
                    factorial.of_texts(material.versions, own.values, layout.windows, own.influences),
                )

    def method(self, facts: Facts) -> str:
        """How it was computed, for the report's Methods."""
        raise NotImplementedError

    @property
    def variance_method(self) -> str:
        """How its intervals and tests allow for participants and items, for the report's Methods."""
        return crossed.METHOD if self.is_of_single_answers else jackknife.METHOD


MEASURES = {name: kind() for name, kind in kinds.find(Measure).items()}
