"""A run, or a part of it, as plain data: all that a scorer needs, wherever it stands."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from modelruns.science.predictions import DEFAULT_SAMPLES
from modelruns.science.replies import Task
from modelruns.science.stopping import Stage
from stimuli.science.design import NORMAL, WINDOW_ONLY, Design
from stimuli.science.prompts import damaged
from stimuli.science.spans import Span

Cell = tuple[str, int | None]


@dataclass(frozen=True)
class Request:
    """What tells one run from another.

    `stimuli` is the set's digest, `words` is a digest of what is asked besides its prompts, and `kind` is the name
    of a class in `modelruns.kinds`.
    """

    stimuli: str
    model: str
    stamp: str = ""
    untrained: bool = False
    seeds: int = 1
    samples: int = DEFAULT_SAMPLES
    asked_precision: str = "auto"
    words: str = ""
    kind: str = "grid"


@dataclass(frozen=True)
class Settled:
    """What the first scorer that loads the model finds. The other scorers use the same."""

    revision: str
    precision: str
    parameters: int


@dataclass(frozen=True)
class Item:
    """In a set for people, `texts` are its frozen prompts in the order of `cells`.

    In a passage that is read word by word, `next_word` is the target as the passage writes it.
    """

    span: Span
    target: str
    texts: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    next_word: str = ""

    def to_json(self) -> dict[str, Any]:
        values = vars(self) | {"span": vars(self.span)}
        if not self.next_word:
            del values["next_word"]
        return values


@dataclass(frozen=True)
class Work:
    """`items` are by their place in the run's order. `trial` are some prompts of every kind, to try a precision on.

    A run with stages is in a `stage`. Planning the next ones elsewhere needs its margin, `until`, and the deficits
    that were `known` before that stage. A run of continuations has a `task`.
    """

    request: Request
    settled: Settled | None
    language: str
    design: Design
    items: dict[int, Item]
    pool: list[str]
    trial: list[str]
    stage: Stage | None = None
    until: float = 0
    known: list[np.ndarray] = field(default_factory=list)
    task: Task | None = None

    @property
    def has_passages(self) -> bool:
        """Whether its items are the words of passages, which may be longer than a model's context."""
        return any(item.next_word for item in self.items.values())

    def to_json(self) -> dict[str, Any]:
        items = {number: item.to_json() for number, item in self.items.items()}
        parts = {"request": asdict(self.request), "settled": asdict(self.settled) if self.settled else None}
        known = [deficits.tolist() for deficits in self.known]
        values = vars(self) | parts | {"design": self.design.to_json(), "items": items, "known": known}
        del values["task"]
        return values | {"task": self.task.to_json()} if self.task else values


def cells(design: Design) -> list[Cell]:
    return [(NORMAL, None), *((name, window) for name in design.conditions for window in design.windows)]


def seeds_of(condition: str, seeds: int) -> range:
    """`window-only` is the same under every seed."""
    return range(1 if condition == WINDOW_ONLY else seeds)


def grid_texts(span: Span, design: Design, pool: Sequence[str], seeds: int) -> list[str]:
    """`normal`, then each condition under each of its seeds, window by window."""
    families = ((name, seed) for name in design.conditions for seed in seeds_of(name, seeds))
    return [
        span.text,
        *(one.text for name, seed in families for one in damaged(span, name, design.windows, seed, pool)),
    ]


def digest_of(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def scored_cells(whole: Design, part: Design) -> tuple[np.ndarray, ...]:
    """Where the deficits of a part of a design stand among [condition, window]."""
    return np.ix_([name in part.conditions for name in whole.conditions], [w in part.windows for w in whole.windows])
