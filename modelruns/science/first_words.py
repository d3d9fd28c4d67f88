"""The first word that a model writes, sampled at temperature 1 from its whole distribution."""

import codecs
from collections import Counter
from functools import cache, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from iwproject.errors import Refusal
from modelruns.science import sampling
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import Prediction
from modelruns.science.searches import Search
from modelruns.science.trees import Ending
from modelruns.science.vocabulary import Vocabulary
from stimuli.languages import Language

# A word that has not ended after this many tokens is taken as it stands.
MAX_TOKENS = 16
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
        self._starts = cache(self._find_starts)

    def _find_starts(self, joiner: str) -> Tensor:
        return torch.as_tensor(valid_starts(self.model.vocabulary, self.language, joiner), device=self.model.device)

    def search(self, samples: int, prompt: str) -> Search[tuple[Prediction, Tensor]]:
        """At least `samples` valid first words, and the next-token distribution. The prompt's text seeds them.

        A first token that cannot start a word is never drawn, which equals drawing it and trying again.
        """
        first = (yield [()])[0].clone()
        joiner = self.language.joiner_after(prompt)
        starts = first * self._starts(joiner)

        def read_tokens(tokens: Ending) -> tuple[str | None, bool]:
            return read(b"".join(self.spellings[token] for token in tokens), self.language, joiner)

        words: Counter[str] = Counter()
        drawn = 0
        while words.total() < samples:
            lacking = samples - words.total()
            if drawn >= MAX_DRAWN_PER_SAMPLE * samples or not sampling.can_draw(starts):
                raise Refusal("{model} hardly ever starts a word of this language.", model=self.model.name)
            count = min(int(1.01 * lacking * (drawn + 1) / (words.total() + 1)) + 3, 10 * samples + 10)
            numbers = sampling.uniform_numbers(count, MAX_TOKENS, prompt, drawn, "first word")
            written = yield from sampling.sample(
                starts, numbers, lambda tokens: not read_tokens(tokens)[1], self.model.endings_at_once
            )
            words.update(word for word, _is_open in map(read_tokens, written) if word)
            drawn += count
        units, counts = zip(*sorted(words.items(), key=lambda entry: (-entry[1], entry[0])), strict=True)
        left_out = max(0, 1 - starts.sum().item() * words.total() / drawn)
        return Prediction(list(units), np.array(counts), sampled=True, left_out=left_out), first
