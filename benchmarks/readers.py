"""Made-up readers, who weigh each earlier word by how far back it is, and may or may not be gated by a boundary."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from analysis.measures.scores import every_score
from analysis.science import contrasts
from analysis.science.measured import Scored
from modelruns.science.intervals import Estimate

UNITS = 40
LAGS = np.arange(1, 13)
BOUNDARY = 4
CONTROL = 10
SHORTEST = 2
WINDOWS = [3, 4]
# At each distance.
ITEMS = 250
SHAPES = {
    "power law": LAGS**-0.7,
    "exponential": np.exp(-(LAGS - 1) / 4),
    "linear": 1 - (LAGS - 1) / 12,
    "sigmoid": 1 / (1 + np.exp(LAGS - 5.0)),
}
# A study has 100 people on 20 lists. Its answers are [distance, person on a list, item, window].
LISTS = np.array([[item % 10 * 2 + (item // 10 + window) % 2 for window in (0, 1)] for item in range(ITEMS)])
# What a gated reader keeps of the words before a boundary that it can see.
GATE = 0.2
# The share q / (q + p) is measured to show why iwlab does not offer it.
OFFERED = {name: score.formula for name, score in every_score().items()}
SCORES = OFFERED | {"share": lambda intact, damaged: expit(OFFERED["log_odds"](intact, damaged))}


@dataclass
class Bank:
    """`said[window]` are the people's probabilities [item, unit], and `scores[measure]` the reference's scores."""

    said: dict[int, np.ndarray]
    scores: dict[str, np.ndarray]


def bank(weights: np.ndarray, distance: int, rng: np.random.Generator, items: int = 40_000) -> Bank:
    """Only the reference is gated. What a word suggests to it correlates by 0.8 with what it suggests to people."""

    def suggestions() -> np.ndarray:
        return rng.standard_normal((2, items, len(LAGS), UNITS), np.float32)

    usual = (-1.2 * np.log(np.arange(1, UNITS + 1))).astype(np.float32)
    strength = rng.gamma(6, 1 / 6, (items, 1)).astype(np.float32)
    people = suggestions()

    def reader(words: np.ndarray, window: int, is_gated: bool) -> np.ndarray:
        kept = weights.copy()
        if is_gated and window >= distance:
            kept[distance < LAGS] *= GATE
        is_in_window = window >= LAGS
        real = np.where(is_in_window, kept, 0).astype(np.float32)
        random = np.where(is_in_window, 0, kept).astype(np.float32)
        return softmax(usual + strength * (real @ words[0] + random @ words[1]), axis=-1)

    reference = 0.8 * people + 0.6 * suggestions()
    intact, damaged = (reader(reference, window, True) for window in (len(LAGS), SHORTEST))
    said = {window: reader(people, window, False) for window in (0, SHORTEST, *WINDOWS)}
    return Bank(said, {name: score(intact, damaged) for name, score in SCORES.items()})


def study(banks: list[Bank], differ: bool, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The score of each answer. If people `differ`, some guess and some read two words."""
    given = {name: [] for name in SCORES}
    # Each person's chances of guessing and of skimming.
    chances = rng.beta(1, 3, (2, 5, 20))
    guesses, skims = chances if differ else np.zeros_like(chances)
    item = np.arange(ITEMS)[:, None]
    for own in banks:
        chosen = rng.integers(len(own.said[0]), size=ITEMS)
        dice = rng.random((2, 5, ITEMS, 2))
        read = np.where(dice[0] < guesses[:, LISTS], 0, np.where(dice[1] < skims[:, LISTS], 1, 2 + np.arange(2)))
        cumulative = np.stack([said[chosen] for said in own.said.values()]).cumsum(-1)[read, item]
        units = np.minimum((cumulative < rng.random((5, ITEMS, 2, 1), np.float32)).sum(-1), UNITS - 1)
        for name, scores in own.scores.items():
            given[name].append(scores[chosen[:, None], units])
    return {name: np.ravel(parts) for name, parts in given.items()}


def steps(scores: np.ndarray) -> Estimate:
    """Of each study in `scores[study, answer]`."""
    distance, place, item, window = np.indices((2, 5, ITEMS, len(WINDOWS))).reshape(4, -1)
    participants = place * 20 + LISTS[item, window]
    scored = Scored(scores, participants, distance * ITEMS + item, window, (2 * ITEMS, len(WINDOWS)))
    return contrasts.drop_and_step(scored, WINDOWS, np.repeat([BOUNDARY, CONTROL], ITEMS), BOUNDARY)["step"]
