"""What scoring yields, in forms that need no torch, and how it is stored."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelruns.science.replies import Finish, Reply

PRECISIONS = ("auto", "float32", "bfloat16", "float16")
# What follows a model's name in the name of its control.
UNTRAINED = " (untrained)"
# What follows a model's name if it wrote continuations, without instructions or with them.
CONTINUING = " (continuations)"
INSTRUCTED = " (instructed)"
# What comes before the name of a model behind an API.
API = "api:"
DEFAULT_SAMPLES = 500
# A first-character distribution may lack this share of its mass: characters too unlikely to be spelt out.
UNRESOLVED = 1e-3


@dataclass(frozen=True)
class Prediction:
    """What a model answers to one prompt, by unit, likeliest first.

    `weights` are probabilities that sum to 1 or, if `sampled`, counts of valid samples. `left_out` is the
    probability of everything that people may not answer.
    """

    units: list[str]
    weights: np.ndarray
    sampled: bool
    left_out: float


@dataclass(frozen=True)
class ItemDeficits:
    """`values[item, condition, window, seed]` is the exact Jensen-Shannon divergence in nats, as float32.

    `items` are the items' numbers, in the run's order. Conditions and windows are in the order of the design.
    A cell that a run with a margin passed over is NaN.
    """

    items: NDArray[np.int64]
    distances: NDArray[np.int64]
    values: NDArray[np.float32]


@dataclass(frozen=True)
class ItemScore:
    """One item's deficits [condition, window, seed], with the digest and the token counts of its prompts.

    In a set for people it also has a prediction per (condition, window), and says whether the item's text ends
    inside one of the model's tokens. A run of continuations has `replies` instead. `surprisals` are those of the
    target's alternatives after the intact text, in nats.
    """

    deficits: NDArray[np.float32]
    digest: str
    tokens: int
    unknown_tokens: int
    predictions: dict[tuple[str, int | None], Prediction] = field(default_factory=dict)
    is_split: bool = False
    replies: dict[tuple[str, int | None], list[Reply]] = field(default_factory=dict)
    surprisals: dict[str, float] = field(default_factory=dict)


def joint_digest(digests: Sequence[str]) -> str:
    """The sum of SHA-256 digests, which is the same however the items were divided into shards."""
    return f"{sum(int(digest, 16) for digest in digests) % 2**256:064x}"


def pack(scores: Sequence[ItemScore]) -> bytes:
    """Consecutive items' scores as a NumPy archive."""
    cells = [(index, *cell, said) for index, score in enumerate(scores) for cell, said in score.predictions.items()]
    listing = [(*cell, said.units, said.sampled, said.left_out) for *cell, said in cells]
    replies = [(index, *cell, own) for index, score in enumerate(scores) for cell, own in score.replies.items()]
    surprisals = [(index, *one) for index, score in enumerate(scores) for one in score.surprisals.items()]
    listed = {"replies": replies, "surprisals": surprisals}
    optional: dict[str, Any] = {name: _as_array(values) for name, values in listed.items() if values}
    archive = io.BytesIO()
    np.savez_compressed(
        archive,
        deficits=np.stack([score.deficits for score in scores]),
        split=np.array([score.is_split for score in scores]),
        listing=_as_array(listing),
        weights=np.concatenate([[], *(said.weights for *_, said in cells)], dtype=np.float32),
        **optional,
    )
    return archive.getvalue()


def _as_array(values: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(values, ensure_ascii=False).encode(), np.uint8)


class Scores:
    """A whole run, read from its packed parts. Each part comes with the place of its first item, in order."""

    def __init__(self, parts: Sequence[tuple[int, bytes]]) -> None:
        self.parts = parts

    @cached_property
    def deficits(self) -> NDArray[np.float32]:
        """[item, condition, window, seed]"""
        return np.concatenate([unpack_deficits(packed) for _, packed in self.parts])

    @cached_property
    def predictions(self) -> dict[tuple[int, str, int | None], Prediction]:
        """By (item number, condition, window), the window being None for `normal`. A grid has none."""
        return {
            (first + place, condition, window): prediction
            for first, packed in self.parts
            for (place, condition, window), prediction in unpack_predictions(packed).items()
        }

    @cached_property
    def surprisals(self) -> dict[int, dict[str, float]]:
        """The surprisal of each of a target's alternatives, by item number."""
        found: dict[int, dict[str, float]] = {}
        for item, alternative, surprisal in self._listed("surprisals"):
            found.setdefault(item, {})[alternative] = surprisal
        return found

    @cached_property
    def replies(self) -> dict[tuple[int, str, int | None], list[Reply]]:
        """In a run of continuations: by (item number, condition, window)."""
        return {
            (item, condition, window): [Reply(text, Finish(finish)) for text, finish in own]
            for item, condition, window, own in self._listed("replies")
        }

    def _listed(self, name: str) -> Iterator[list[Any]]:
        """The rows of a list that only some runs have. Each begins with its item's number."""
        for first, packed in self.parts:
            archive = np.load(io.BytesIO(packed))
            if name in archive:
                yield from ([first + place, *rest] for place, *rest in json.loads(archive[name].tobytes()))

    @cached_property
    def split(self) -> set[int]:
        """The items of a set for people whose text ends inside one of the model's tokens."""
        return {first + place for first, packed in self.parts for place in unpack_split(packed)}


def unpack_deficits(packed: bytes) -> NDArray[np.float32]:
    return np.load(io.BytesIO(packed))["deficits"]


def unpack_split(packed: bytes) -> list[int]:
    """The places in the archive of the items that end inside a token."""
    return np.load(io.BytesIO(packed))["split"].nonzero()[0].tolist()


def unpack_predictions(packed: bytes) -> dict[tuple[int, str, int | None], Prediction]:
    """By (the item's place in the archive, condition, window)."""
    archive = np.load(io.BytesIO(packed))
    remaining = archive["weights"].astype(np.float64)
    # Every prompt lists much the same thousands of characters; one string each is enough.
    strings: dict[str, str] = {}
    predictions = {}
    for index, condition, window, units, sampled, left_out in json.loads(archive["listing"].tobytes()):
        weights, remaining = np.split(remaining, [len(units)])
        weights = weights.astype(np.int64) if sampled else weights / weights.sum()
        units = [strings.setdefault(unit, unit) for unit in units]
        predictions[index, condition, window] = Prediction(units, weights, sampled, left_out)
    return predictions
