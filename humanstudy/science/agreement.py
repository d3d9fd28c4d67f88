"""How well two coders agree."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple


class Agreement(NamedTuple):
    """Of `n` answers that both coded, they gave `agreed` the same category.

    `kappa` is None if both used one and the same category throughout, since chance would then agree as often.
    """

    n: int
    agreed: int
    kappa: float | None

    @property
    def percent(self) -> float:
        return 100 * self.agreed / self.n


def cohens_kappa(pairs: Mapping[tuple[str, str], int]) -> Agreement:
    """Cohen's (1960) unweighted kappa, from how often the first coder chose one category and the second another."""
    first: Counter[str] = Counter()
    second: Counter[str] = Counter()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    n = first.total()
    agreed = sum(count for (one, other), count in pairs.items() if one == other)
    # Observed and chance agreement are both multiplied by n², so that they stay whole numbers.
    by_chance = sum(first[category] * second[category] for category in first)
    if by_chance == n * n:
        return Agreement(n, agreed, None)
    return Agreement(n, agreed, (agreed * n - by_chance) / (n * n - by_chance))
