"""Answers that are probably slips for a commoner answer to the same item."""

from collections.abc import Iterable, Mapping

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from stimuli.languages import Language

# One edit turns too many words of fewer letters into other real words.
SHORTEST = 4
SHORTEST_WITH_TWO_EDITS = 7
# Each answer is compared with this many of the item's commonest answers.
CANDIDATES = 100
# An apostrophe belongs to the word after it, as in `'s`.
_LEADING_MARKS = regex.compile(r"(?V1)^[[\p{P}\s]--['’]]+")


def suggestions(counts: Mapping[str, int], targets: Iterable[str], language: Language) -> dict[str, str]:
    """The answer that each likely slip was meant to be, among one item's answers and targets.

    A slip differs from a target, or from an answer that is at least twice as common, only by spaces, hyphens or
    script, or by one edit (two in a long answer) after the first letter. An edit adds, drops or changes a letter, or
    swaps two neighbours. No dictionary is used, so a rare real word is sometimes taken for a slip.
    """
    targets = list(targets)
    commonest = sorted(counts, key=lambda answer: (-counts[answer], answer))[:CANDIDATES]
    candidates = {answer: _compact(answer, language) for answer in [*targets, *commonest]}
    meant = {}
    for answer, count in counts.items():
        if answer in targets or not count:
            continue
        compact = _compact(answer, language)
        near = process.extract(compact, candidates, scorer=OSA.distance, score_cutoff=_most_edits(compact), limit=None)
        for other_compact, _edits, other in near:
            if other_compact[:1] == compact[:1] and (other in targets or counts[other] >= 2 * count):
                meant[answer] = other
                break
    # Each step leads to a commoner answer or to a target, so every chain ends.
    for answer in meant:
        while meant[answer] in meant:
            meant[answer] = meant[meant[answer]]
    return meant


def without_leading_marks(answer: str, language: Language) -> str:
    """What is left of an answer such as `...she left`, which the marks keep from being counted. Otherwise nothing."""
    rest = _LEADING_MARKS.sub("", answer)
    return rest if rest != answer and not language.words(answer) and language.words(rest) else ""


def _compact(answer: str, language: Language) -> str:
    return language.simplified(answer).replace(" ", "").replace("-", "").replace("\u200c", "")


def _most_edits(answer: str) -> int:
    if len(answer) < SHORTEST or any(map(str.isdigit, answer)):
        return 0
    return 1 if len(answer) < SHORTEST_WITH_TWO_EDITS else 2
