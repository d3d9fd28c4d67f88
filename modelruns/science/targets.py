"""A target's probability, from the surprisals of its alternatives."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from stimuli.languages import LANGUAGES

# By item number and alternative, in nats.
Surprisals = Mapping[int, Mapping[str, float]]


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
