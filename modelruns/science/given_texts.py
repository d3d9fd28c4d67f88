"""A model's exact probability that a prompt goes on with a given text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray

from iwproject.errors import Refusal
from modelruns.science import first_words
from modelruns.science.chances import Mask, Question, Way, log_probabilities
from modelruns.science.characters import FirstCharacters
from modelruns.science.language_model import LanguageModel
from modelruns.science.spelling import Speller, ends_in_word
from modelruns.science.trees import Ending
from stimuli.languages import Language

# A prompt, and the texts that may follow it.
Ask = tuple[str, Sequence[str]]
# Longer words are hardly ever written all in capitals, where they take many tokens.
MAX_CAPITALS = 4
CERTAIN = [Way(())]


class GivenTexts:
    def __init__(self, model: LanguageModel, language: Language) -> None:
        self.model = model
        self.language = language
        self.speller = Speller(model.vocabulary)
        self._has_spaces = bool(language.joiner)
        self.valid_start = cache(self._find_valid_start)
        self._unit_ways = lru_cache(maxsize=100_000)(self._find_unit_ways)

    def surprisals(self, asks: Iterable[Ask], *, slides: bool = False) -> Iterator[NDArray[np.float64]]:
        """For each prompt, minus the natural log of the model's own probability of each text, exactly as it is written.

        In a language with spaces the text's last word must end, and the probability is conditioned on the prompt's
        last word having ended. In Chinese, which writes no ends of words, all splits into tokens are summed.
        A text with a character that the model does not know has infinite surprisal.

        A prompt that is too long for the model is refused, unless the context `slides`.
        """

        def question(prompt: str, texts: Sequence[str]) -> Question:
            joiner = self.language.joiner_after(prompt)
            write = self.speller.word if self._has_spaces else self.speller.beginning
            given = [Way((), self.speller.word_end)] if joiner and ends_in_word(prompt) else CERTAIN
            return self._question(prompt, given, [write(joiner + text) for text in texts], slides=slides)

        for logs in self._conditional(question(*ask) for ask in asks):
            yield np.maximum(-logs, 0)

    def shares(
        self, asks: Iterable[Ask], *, whole_words: bool = True, slides: bool = False
    ) -> Iterator[NDArray[np.float64]]:
        """For each prompt, the probability of each unit among the answers that a person could give too.

        A unit is in lower case, and its forms with capitals are summed. Unless it is made of `whole_words`, it may be
        the beginning of any word. The context `slides` as in `surprisals`.
        """

        def question(prompt: str, units: Sequence[str]) -> Question:
            joiner = self.language.joiner_after(prompt)
            outcomes = [self._unit_ways(joiner, unit, whole_words) for unit in units]
            return self._question(prompt, [Way((), self.valid_start(joiner))], outcomes, slides=slides)

        return map(np.exp, self._conditional(question(*ask) for ask in asks))

    def _conditional(self, questions: Iterable[Question]) -> Iterator[NDArray[np.float64]]:
        """The log probability of each outcome, given the question's first."""
        for logs in log_probabilities(self.model, questions):
            yield logs[1:] - logs[0]

    def _question(self, prompt: str, given: list[Way], outcomes: list[list[Way]], *, slides: bool = False) -> Question:
        if not any(outcomes):
            return Question((), [CERTAIN, *outcomes])
        spare = max(len(way.tokens) for ways in outcomes for way in ways)
        tokens = self._in_window(prompt, spare) if slides else tuple(self.model.packed([prompt], spare)[0])
        return Question(tokens, [given, *outcomes])

    def _in_window(self, prompt: str, spare: int) -> Ending:
        """The prompt's tokens, less as many half contexts from its beginning as it takes to leave room for `spare`."""
        vocabulary, context = self.model.vocabulary, self.model.context
        tokens = vocabulary.packed([prompt])[0]
        if not context or len(tokens) + spare <= context:
            return tuple(tokens)
        excess = len(tokens) + spare - context
        stride = context // 2
        dropped = -(-excess // stride) * stride
        kept = tokens[len(vocabulary.start) + dropped :]
        if not kept:
            raise Refusal("A word takes {tokens:,} tokens, too many for {model}.", tokens=spare, model=self.model.name)
        return *vocabulary.start, *kept

    def _find_unit_ways(self, joiner: str, unit: str, whole_words: bool) -> list[Way]:
        if not self._has_spaces:
            return self.speller.beginning(unit, self.language.lengthening(unit) if whole_words else "")
        forms = [unit, self.language.capitalized(unit)]
        if len(unit) <= MAX_CAPITALS:
            forms.append("".join(map(self.language.capitalized, unit)))
        write = self.speller.word if whole_words else self.speller.beginning
        # A tokenizer that ignores case writes all forms alike.
        distinct = {self.speller.usual(joiner + form): form for form in forms}
        return [way for form in distinct.values() for way in write(joiner + form)]

    def _find_valid_start(self, joiner: str) -> Mask:
        if self._has_spaces:
            may_start = first_words.valid_starts(self.model.vocabulary, self.language, joiner)
        else:
            may_start = FirstCharacters(self.model).valid_starts()
        return Mask(torch.as_tensor(may_start, dtype=torch.float32))
