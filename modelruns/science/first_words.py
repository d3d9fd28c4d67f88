"""The first word that a model writes, sampled at temperature 1 from its whole distribution."""

import codecs
from collections import Counter, defaultdict
from functools import cache, lru_cache, partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from iwproject.errors import Refusal
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import Prediction
from modelruns.science.searches import Search
from modelruns.science.trees import Ending
from modelruns.science.vocabulary import Vocabulary
from stimuli.languages import Language
from stimuli.science import randomness

# A word that has not ended after this many tokens is taken as it stands.
MAX_TOKENS = 16
AT_ONCE = 256
MAX_DRAWN_PER_SAMPLE = 100


@lru_cache(maxsize=100_000)
def read(written: bytes, language: Language, joiner: str) -> tuple[str | None, bool]:
    """The unit of what a sample has written so far, and whether more could change it.

    It must start with white space if the prompt needs a `joiner`, and otherwise without.
    """
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(written)
    if text and text[0].isspace() != bool(joiner):
        return None, False
    word = language.first_word(text)
    return word, any(language.first_word(text + more) != word for more in "a0")


def valid_starts(vocabulary: Vocabulary, language: Language, joiner: str) -> NDArray[np.bool_]:
    """Whether each token may be the first of an answer."""
    return np.array([any(read(written, language, joiner)) for written in vocabulary.spellings])


class FirstWords:
    SPARE_TOKENS = MAX_TOKENS - 1

    def __init__(self, model: LanguageModel, language: Language) -> None:
        self.model = model
        self.language = language
        self.spellings = model.vocabulary.spellings
        self._starts = cache(partial(valid_starts, model.vocabulary, language))

    def search(self, samples: int, prompt: str) -> Search[tuple[Prediction, Tensor]]:
        """At least `samples` valid first words, and the next-token distribution. The prompt's text seeds them.

        A first token that cannot start a word is never drawn, which equals drawing it and trying again.
        """
        first = (yield [()])[0].clone()
        joiner = self.language.joiner_after(prompt)
        starts = np.cumsum(np.where(self._starts(joiner), first.numpy(), 0), dtype=np.float64)
        words: Counter[str] = Counter()
        drawn = 0
        while words.total() < samples:
            lacking = samples - words.total()
            if drawn >= MAX_DRAWN_PER_SAMPLE * samples or not starts[-1]:
                raise Refusal("{model} hardly ever starts a word of this language.", model=self.model.name)
            count = min(int(1.01 * lacking * (drawn + 1) / (words.total() + 1)) + 3, 10 * samples + 10)
            dice = (randomness.numbers(count * MAX_TOKENS, prompt, drawn, "first word") >> 11) / 2**53
            words += yield from self._sample(starts, dice.reshape(count, MAX_TOKENS), joiner)
            drawn += count
        units, counts = zip(*sorted(words.items(), key=lambda entry: (-entry[1], entry[0])), strict=True)
        left_out = max(0, 1 - starts[-1] * words.total() / drawn)
        return Prediction(list(units), np.array(counts), sampled=True, left_out=left_out), first

    def _sample(self, starts: NDArray[np.float64], dice: NDArray[np.float64], joiner: str) -> Search[Counter[str]]:
        """One sample for each row of uniform numbers. Samples that have written the same tokens go on together."""
        words: Counter[str] = Counter()
        going: dict[Ending, list[int]] = defaultdict(list)

        def draw(ending: Ending, rows: list[int], cumulative: NDArray[np.float64]) -> None:
            written = b"".join(self.spellings[token] for token in ending)
            tokens = cumulative.searchsorted(dice[rows, len(ending)] * cumulative[-1], side="right")
            for row, token in zip(rows, tokens.tolist(), strict=True):
                word, is_open = read(written + self.spellings[token], self.language, joiner)
                if is_open and len(ending) + 1 < MAX_TOKENS:
                    going[*ending, token].append(row)
                elif word:
                    words[word] += 1

        draw((), list(range(len(dice))), starts)
        while going:
            # Each lot's next step comes soon after it, while the model still remembers the lot.
            lot = [going.popitem() for _ in range(min(AT_ONCE, len(going)))]
            predictions = yield [ending for ending, _ in lot]
            for (ending, rows), after in zip(lot, predictions, strict=True):
                draw(ending, rows, after.cumsum(0, dtype=torch.float64).numpy())
        return words
