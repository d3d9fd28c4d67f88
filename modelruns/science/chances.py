"""How likely a model is to write given tokens after given prompts.

Everything is known beforehand, so many prompts share a pass, and only the few numbers that are needed leave the device.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modelruns.science import trees
from modelruns.science.language_model import LanguageModel
from modelruns.science.trees import Ending

# A pass holds at most about this many probabilities: 256 MB of them.
MAX_PROBABILITIES = 2**26


@dataclass(frozen=True, eq=False)
class Mask:
    """A large part of the vocabulary. `weights` has a 1 for each token that belongs to it."""

    weights: Tensor

    def mass(self, distributions: Tensor, rows: Tensor) -> Tensor:
        return (distributions @ self.weights.to(distributions.device))[rows]


@dataclass(frozen=True, eq=False)
class Listed:
    """A few tokens or, if it `is_excluded`, all tokens but these."""

    tokens: Sequence[int]
    is_excluded: bool = False

    def mass(self, distributions: Tensor, rows: Tensor) -> Tensor:
        tokens = torch.tensor(self.tokens, dtype=torch.long, device=distributions.device)
        mass = distributions[rows[:, None], tokens].sum(1)
        return (1 - mass).clamp(min=0) if self.is_excluded else mass


class Way(NamedTuple):
    """One way to go on: these `tokens`, and then any token of `then` if that is given."""

    tokens: Ending
    then: Mask | Listed | None = None


class Question(NamedTuple):
    """An outcome is a list of ways that exclude each other, so its probability is the sum of theirs."""

    prompt: Ending
    outcomes: Sequence[Sequence[Way]]


def log_probabilities(model: LanguageModel, questions: Iterable[Question]) -> Iterator[NDArray[np.float64]]:
    """For each question, the natural log of each outcome's probability. An outcome without ways has minus infinity."""
    most_rows = MAX_PROBABILITIES // model.vocabulary.rows
    current = _Pass()
    for question in questions:
        current.add(question)
        if len(current.rows) >= most_rows or current.tokens >= model.budget:
            yield from current.run(model)
            current = _Pass()
    yield from current.run(model)


class _Pass:
    """Questions that go through the network together. A way's probability is a product of numbered factors."""

    def __init__(self) -> None:
        self.questions: list[Question] = []
        # Each sequence of tokens after which a distribution is needed, with the row that will hold it.
        self.rows: dict[Ending, int] = {}
        # Roughly how many tokens will be computed.
        self.tokens = 0
        # Each factor's way, row, and the token or tokens whose probability it is.
        self._single: list[tuple[int, int, int]] = []
        self._summed: dict[Mask | Listed, list[tuple[int, int]]] = defaultdict(list)
        self._ways = 0

    def add(self, question: Question) -> None:
        earlier = self.questions[-1].prompt if self.questions else ()
        rows_before = len(self.rows)
        for ways in question.outcomes:
            for way in ways:
                for length, token in enumerate(way.tokens):
                    self._single.append((self._ways, self._row(question.prompt + way.tokens[:length]), token))
                if way.then is not None:
                    self._summed[way.then].append((self._ways, self._row(question.prompt + way.tokens)))
                self._ways += 1
        new_in_prompt = len(question.prompt) - trees.shared_length(earlier, question.prompt)
        self.tokens += max(new_in_prompt - 1, 0) + len(self.rows) - rows_before
        self.questions.append(question)

    def _row(self, tokens: Ending) -> int:
        return self.rows.setdefault(tokens, len(self.rows))

    def run(self, model: LanguageModel) -> Iterator[NDArray[np.float64]]:
        logs = np.zeros(self._ways)
        if self.rows:
            for owners, factors in model.summarise(list(self.rows), self._factors):
                model.check_finite(factors)
                np.add.at(logs, owners, factors.cpu().double().log().numpy())
        start = 0
        for question in self.questions:
            found = []
            for ways in question.outcomes:
                found.append(np.logaddexp.reduce(logs[start : start + len(ways)]))
                start += len(ways)
            yield np.array(found)

    def _factors(self, first_row: int, distributions: Tensor) -> tuple[NDArray[np.int64], Tensor]:
        """The factors that these rows hold, with the way that each belongs to."""

        def held(entries: Sequence[tuple[int, ...]], width: int) -> tuple[NDArray[np.int64], Tensor]:
            table = np.array(entries, np.int64).reshape(-1, width)
            table[:, 1] -= first_row
            table = table[(table[:, 1] >= 0) & (table[:, 1] < len(distributions))]
            return table[:, 0], torch.as_tensor(table, device=distributions.device)

        ways, table = held(self._single, 3)
        all_ways = [ways]
        factors = [distributions[table[:, 1], table[:, 2]]]
        for tokens, entries in self._summed.items():
            ways, table = held(entries, 2)
            all_ways.append(ways)
            factors.append(tokens.mass(distributions, table[:, 1]))
        return np.concatenate(all_ways), torch.cat(factors)
