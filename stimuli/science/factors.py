"""Items, their versions, and the factors by which versions differ.

Each text of a stimulus set has a number. Texts with the same identity are versions of one item: they differ in their
levels of the factors, and a participant sees only one of them. Items need not have the same versions.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

# The factor that a sheet's `version` column, or a manipulation beside the intact text, gives.
VERSION = "version"

# The kinds of item. Only critical items have levels and are analysed.
CRITICAL, FILLER, PRACTICE = "critical", "filler", "practice"


class Version(NamedTuple):
    """`levels` are by factor. A factor that is left out has the empty level."""

    identity: int
    levels: Mapping[str, str]


def version_name(levels: Mapping[str, str]) -> str:
    return " · ".join(levels[factor] for factor in sorted(levels))


def levels_of(version: str) -> dict[str, str]:
    """The levels of a text whose only factor is its version."""
    return {VERSION: version} if version else {}


class Versions:
    """The versions of a set's items, by number and in the set's order."""

    def __init__(self, by_number: Mapping[int, Version]) -> None:
        self.by_number = by_number

    @cached_property
    def items(self) -> dict[int, list[int]]:
        """The numbers of each item's versions, by its identity."""
        numbers = defaultdict(list)
        for number, version in self.by_number.items():
            numbers[version.identity].append(number)
        return dict(numbers)

    @cached_property
    def factors(self) -> dict[str, list[str]]:
        """The levels of each factor that has several, in order of appearance. The first is the baseline."""
        names = sorted({factor for version in self.by_number.values() for factor in version.levels})
        levels = {name: list(dict.fromkeys(self.level(number, name) for number in self.by_number)) for name in names}
        return {name: found for name, found in levels.items() if len(found) > 1}

    @cached_property
    def within(self) -> dict[str, list[str]]:
        """The factors, with their levels, in which the versions of some item differ."""
        return {name: levels for name, levels in self.factors.items() if self._varies_within_an_item(name)}

    @cached_property
    def between(self) -> dict[str, list[str]]:
        """The factors, with their levels, of which each item has just one level."""
        return {name: levels for name, levels in self.factors.items() if name not in self.within}

    def _varies_within_an_item(self, factor: str) -> bool:
        return any(len({self.level(number, factor) for number in numbers}) > 1 for numbers in self.items.values())

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """The numbers of the texts that have each combination of levels, by its name."""
        numbers = defaultdict(list)
        for number, version in self.by_number.items():
            numbers[version_name(version.levels)].append(number)
        return dict(numbers)

    def level(self, number: int, factor: str) -> str:
        return self.by_number[number].levels.get(factor, "")

    def pairs(self, factor: str, level: str) -> list[tuple[list[int], list[int]]]:
        """For each item that has both: the numbers of its versions at this level, and of those at the baseline."""
        baseline = self.factors[factor][0]
        pairs = []
        for numbers in self.items.values():
            at_level = [number for number in numbers if self.level(number, factor) == level]
            at_baseline = [number for number in numbers if self.level(number, factor) == baseline]
            if at_level and at_baseline:
                pairs.append((at_level, at_baseline))
        return pairs

    def only(self, numbers: Iterable[int]) -> Self:
        return type(self)({number: self.by_number[number] for number in numbers})

    def to_json(self) -> list[list[Any]]:
        return [[number, *version] for number, version in self.by_number.items()]

    @classmethod
    def from_json(cls, rows: Iterable[Any]) -> Self:
        """Of rows that hold a number, an identity and levels."""
        return cls({number: Version(identity, levels) for number, identity, levels in rows})
