"""A target's probability, from the surprisals of its alternatives."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from stimuli.languages import LANGUAGES, Language
from stimuli.science.words import parts

# By item number and alternative, in nats.
Surprisals = Mapping[int, Mapping[str, float]]


def in_passage(before: str, written: str, language: Language) -> tuple[str, str]:
    """The prompt and the text that is scored for a passage's next word. An opening mark belongs to the prompt."""
    lead, word, _trail = parts(written.strip())
    with_lead = before + joiner_in_passage(before, language) + lead
    if lead and not language.joiner_after(with_lead):
        return with_lead, word
    return before, lead + word


def joiner_in_passage(before: str, language: Language) -> str:
    return language.joiner if before and not before.endswith("\n") else ""


def joint_surprisal(alternatives: Mapping[str, float], language: str) -> float:
    """The surprisal of writing any of the alternatives.

    One that only lengthens another, as `get out` does `get`, is part of that one's probability and is not added.
    """
    joiner = LANGUAGES[language].joiner
    distinct = [
        surprisal
        for text, surprisal in alternatives.items()
        if not any(other != text and text.startswith(other + joiner) for other in alternatives)
    ]
    least = min(distinct)
    return least - math.log(sum(math.exp(least - surprisal) for surprisal in distinct))


def target_probabilities(surprisals: Surprisals, language: str) -> dict[int, float]:
    return {item: math.exp(-joint_surprisal(own, language)) for item, own in surprisals.items() if own}


def target_rows(surprisals: Surprisals) -> Iterator[dict[str, Any]]:
    for item, own in surprisals.items():
        for target, surprisal in own.items():
            yield {"item": item, "target": target, "probability": math.exp(-surprisal), "surprisal": surprisal}
