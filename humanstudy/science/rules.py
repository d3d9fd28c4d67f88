"""Rules that put the easy answers into categories."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

Words = tuple[str, ...]


class Match(StrEnum):
    STARTS = "starts"
    CONTAINS = "contains"
    IS = "is"


class Rule(NamedTuple):
    """An answer that starts with, contains or is one of `words` gets the `category`.

    An entry of `words` may be a phrase. `where` limits the rule to the items with these levels of factors.
    """

    category: str
    match: str
    words: list[str]
    where: dict[str, str]


class Rules:
    """A study's rules. `split` gives the case-folded words of a text, so that "he" never matches "her"."""

    def __init__(self, stored: Iterable[Mapping[str, Any]], split: Callable[[str], Sequence[str]]) -> None:
        self.rules = [Rule(**rule) for rule in stored]
        self.split = split
        self.phrases = [{tuple(split(phrase)) for phrase in rule.words} for rule in self.rules]
        self.lengths = [{len(phrase) for phrase in phrases} for phrases in self.phrases]

    def catching(self, text: str, levels: Mapping[str, str]) -> int | None:
        """The index of the first rule that fits. None if none fits, or if those that fit name different categories."""
        words = tuple(self.split(text))
        fitting = [index for index in range(len(self.rules)) if self._fits(index, words, levels)]
        categories = {self.rules[index].category for index in fitting}
        return fitting[0] if len(categories) == 1 else None

    def _fits(self, index: int, words: Words, levels: Mapping[str, str]) -> bool:
        rule, phrases = self.rules[index], self.phrases[index]
        if any(levels.get(factor) != level for factor, level in rule.where.items()):
            return False
        if rule.match == Match.IS:
            return words in phrases
        starts = range(len(words)) if rule.match == Match.CONTAINS else [0]
        return any(words[start : start + length] in phrases for start in starts for length in self.lengths[index])
