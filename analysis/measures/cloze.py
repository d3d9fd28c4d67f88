"""Measures of the answers to intact texts."""

from collections.abc import Iterator

import numpy as np

from analysis.measures import Facts, Measure
from analysis.science import cloze, pooling
from analysis.science.study import Material, Options, Pool
from iwproject.errors import noop
from stimuli.science.design import NORMAL


class Cloze(Measure):
    """Norms are reported for each item and not compared, so this has no single value. `science.cloze` counts them."""

    name, place = "cloze", 4
    label = noop("cloze probability and entropy of each item's answers")

    def method(self, facts: Facts) -> str:
        return (
            f"Answers were counted by their {facts.unit}. The cloze probability of a {facts.unit} is its share of an "
            "item's usable answers, and the entropy of those shares is in nats."
        )


class Predictability(Measure):
    name, place = "predictability", 5
    label = noop("the target's cloze probability")
    change = noop("Change in the target's cloze probability")
    needs_targets = True

    def values(self, material: Material, options: Options, pool: Pool) -> Iterator[tuple[str, np.ndarray]]:
        shares = {row["item"]: row["predictability"] for row in cloze.norm_rows(material, options)}
        yield material.name, np.array([[[shares.get(item)] for item in pool.layout.items]], float)

    def method(self, facts: Facts) -> str:
        return (
            f"Answers were counted by their {facts.unit}. The measure was the share of an item's usable answers "
            "that matched its target."
        )


class Entropy(Measure):
    name, place = "entropy", 6
    label = noop("entropy of the answers")
    change = noop("Change in entropy (nats)")

    def values(self, material: Material, options: Options, pool: Pool) -> Iterator[tuple[str, np.ndarray]]:
        entropies = [[pooling.entropy(pool.people[item, NORMAL, 0]).mean()] for item in pool.layout.items]
        yield material.name, np.array([entropies])

    def method(self, facts: Facts) -> str:
        return (
            f"Answers were counted by their {facts.unit}. The measure was the entropy of an item's answers, in nats, "
            "with equally many answers for each of its versions."
        )
