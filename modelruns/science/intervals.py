"""Estimates with their uncertainty over items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import special

ALPHA = 0.05
RESAMPLES = 1_000


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error and the degrees of freedom behind it; numbers, or arrays of one shape.

    What cannot be estimated is NaN.
    """

    value: Any
    error: Any
    freedom: Any

    def margin(self, tests: int = 1) -> Any:
        """Half the 95% interval, widened (Bonferroni) when it is one of several."""
        return special.stdtrit(self.freedom, 1 - ALPHA / 2 / tests) * self.error

    def p(self, tests: int = 1) -> Any:
        """Two-sided, against zero. It is under 0.05 exactly when the interval leaves zero out."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where((self.value == 0) & (self.error == 0), 0, np.divide(self.value, self.error))
        return np.minimum(1, 2 * tests * special.stdtr(self.freedom, -np.abs(t)))

    @property
    def is_above_zero(self) -> Any:
        return (self.value > 0) & (self.p() < ALPHA)

    def minus(self, other: Self) -> "Estimate":
        """The difference from an estimate on other items."""
        return summed([self, Estimate(-other.value, other.error, other.freedom)])

    def columns(self, tests: int = 1) -> dict[str, float | None]:
        margin = self.margin(tests)
        numbers = {"value": self.value, "low": self.value - margin, "high": self.value + margin, "p": self.p(tests)}
        return {name: plain(number) for name, number in numbers.items()}


@dataclass(frozen=True)
class Resampled:
    """A statistic and its value in each resample. Those of the same items subtract to a paired difference."""

    value: float
    draws: np.ndarray
    freedom: int

    def __sub__(self, other: Self) -> "Resampled":
        return Resampled(self.value - other.value, self.draws - other.draws, self.freedom)

    @property
    def estimate(self) -> Estimate:
        draws = self.draws[np.isfinite(self.draws)]
        enough = self.freedom > 0 and len(draws) > 1
        return Estimate(self.value, draws.std(ddof=1) if enough else np.nan, self.freedom)


def summed(parts: Sequence[Estimate]) -> Estimate:
    """Of estimates on different items, with Welch and Satterthwaite's degrees of freedom."""
    variance = sum(np.square(part.error) for part in parts)
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / sum(np.power(part.error, 4) / part.freedom for part in parts)
    freedom = np.where(variance == 0, parts[0].freedom, freedom)
    return Estimate(sum(part.value for part in parts), np.sqrt(variance), freedom)


def plain(number: Any) -> float | None:
    """As a table's cell."""
    return float(number) if np.isfinite(number) else None


def mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Of the values that are there; NaN, without a warning, where none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis, dtype=float) / np.isfinite(values).sum(axis)


def over_items(values: np.ndarray) -> Estimate:
    """The mean of `values[..., item]`, leaving out NaN.

    For a mean, resampling items without end gives just the usual standard error, so that is computed directly.
    """
    values = values.round(12)  # Rounding error would otherwise pass for a very consistent effect.
    count = np.isfinite(values).sum(-1)
    value = mean(values)
    freedom = np.where(count > 1, count - 1, np.nan)
    return Estimate(value, np.sqrt(mean((values - value[..., None]) ** 2) / freedom), freedom)


@lru_cache(maxsize=4)
def resamples(count: int, stream: int = 0) -> np.ndarray:
    """Weights [resample, count] that sum to 1; the same for the same arguments, hence for people and models.

    Each resample takes one fewer than there are, which removes the bootstrap's bias toward narrow intervals.
    """
    size = max(count - 1, 1)
    return np.random.default_rng([count, stream]).multinomial(size, np.full(count, 1 / count), RESAMPLES) / size
