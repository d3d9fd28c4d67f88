"""The exact distribution of the first character that a model writes, given that it is a Han character."""

import heapq
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from iwproject.errors import Refusal
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import UNRESOLVED, Prediction
from modelruns.science.searches import Search
from modelruns.science.trees import Ending
from stimuli.languages.chinese import HAN

AT_ONCE = 128
# A begun character: minus its probability, its tokens, and their bytes.
_OpenEnd = tuple[float, Ending, bytes]


@cache
def _han() -> tuple[list[str], dict[bytes, int], set[bytes]]:
    """Every Han character, each one's place by its bytes, and every proper start of those bytes."""
    characters = HAN.findall("".join(map(chr, range(0x40000))))
    places = {character.encode(): place for place, character in enumerate(characters)}
    return characters, places, {written[:length] for written in places for length in range(1, len(written))}


@dataclass(frozen=True)
class _Steps:
    """What tokens do to a character that is begun: finish it as one of `characters`, or take it further."""

    finishing: NDArray[np.int64]
    characters: NDArray[np.int64]
    furthering: NDArray[np.int64]


class FirstCharacters:
    # The most that follow a prompt while a character is spelt out.
    SPARE_TOKENS = 3

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.spellings = model.vocabulary.spellings
        self._continuing = [row for row, written in enumerate(self.spellings) if 0x80 <= written[0] < 0xC0]
        self._steps: dict[bytes, _Steps] = {}

    def steps(self, begun: bytes) -> _Steps:
        if begun not in self._steps:
            _, places, starts = _han()
            finishing = []
            characters = []
            furthering = []
            for row in self._continuing if begun else range(len(self.spellings)):
                written = begun + self.spellings[row]
                if written in starts:
                    furthering.append(row)
                    continue
                # A Han character takes three or four bytes.
                place = places.get(written[:3], places.get(written[:4]))
                if place is not None:
                    finishing.append(row)
                    characters.append(place)
            self._steps[begun] = _Steps(*(np.array(rows, np.int64) for rows in (finishing, characters, furthering)))
        return self._steps[begun]

    def valid_starts(self) -> NDArray[np.bool_]:
        """Whether each token writes a Han character first, or the first bytes of one."""
        steps = self.steps(b"")
        return np.isin(np.arange(len(self.spellings)), [*steps.finishing, *steps.furthering])

    def search(self) -> Search[tuple[Prediction, Tensor]]:
        """The prediction, and its probabilities over all Han characters in one fixed order.

        Tokens that stop inside a character are followed, likeliest first, until all that is left of them could
        add no more than `UNRESOLVED` to the mass found.
        """
        characters = _han()[0]
        on_device = torch.zeros(len(characters), device=self.model.device)
        found = 0.0
        open_ends: list[_OpenEnd] = [(-1.0, (), b"")]
        unresolved = 1.0
        while open_ends and unresolved > UNRESOLVED * found:
            followed: list[_OpenEnd] = []
            allowed = UNRESOLVED * found
            # Ends far less likely than the best wait, in case what this lot finds makes them needless.
            floor = -open_ends[0][0] / 1000
            while open_ends and len(followed) < AT_ONCE and unresolved > allowed and -open_ends[0][0] >= floor:
                followed.append(heapq.heappop(open_ends))
                unresolved += followed[-1][0]
            predictions = yield [ending for _, ending, _ in followed]
            chances = predictions.new_tensor([-minus for minus, _, _ in followed])
            steps = [self.steps(begun) for _, _, begun in followed]
            finished = _joint(predictions, chances, [step.finishing for step in steps])
            places = torch.as_tensor(np.concatenate([step.characters for step in steps]), device=self.model.device)
            found = on_device.index_add_(0, places, finished).sum().item()
            furthered = iter(_joint(predictions, chances, [step.furthering for step in steps]).tolist())
            for (_, ending, begun), step in zip(followed, steps, strict=True):
                for token, chance in zip(step.furthering.tolist(), furthered, strict=False):
                    heapq.heappush(open_ends, (-chance, (*ending, token), begun + self.spellings[token]))
                    unresolved += chance

        if not found:
            raise Refusal("{model} cannot write Chinese characters.", model=self.model.name)
        mass = on_device.cpu().double().numpy()
        order = np.argsort(-mass, kind="stable")[: np.count_nonzero(mass)]
        mass /= mass.sum()
        units = [characters[place] for place in order.tolist()]
        return Prediction(units, mass[order], False, max(0, 1 - found)), on_device / found


def _joint(predictions: Tensor, chances: Tensor, tokens: list[NDArray[np.int64]]) -> Tensor:
    """Each row's chance times its probability of each of its `tokens`, one row after the other."""
    rows = np.repeat(np.arange(len(tokens)), [len(own) for own in tokens])
    on_rows, on_tokens = torch.as_tensor(np.stack([rows, np.concatenate(tokens)]), device=predictions.device)
    return chances[on_rows] * predictions[on_rows, on_tokens]
