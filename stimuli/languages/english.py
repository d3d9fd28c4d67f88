"""English, which has a tagger and its own list of abbreviations."""

from collections.abc import Sequence

from iwproject.errors import noop
from stimuli.languages import english_grammar
from stimuli.languages.spaced import Spaced
from stimuli.science.words import Word


class English(Spaced):
    name = "en"
    label = noop("English")
    currency = "GBP"
    place = 2
    conjunctions = ("and", "or", "but")
    clitics = ("s", "d", "m", "t", "ll", "re", "ve")
    telltales = frozenset({"the", "and", "of", "that", "with", "it", "he", "is"})
    tags = staticmethod(english_grammar.tags)
    slots = staticmethod(english_grammar.slots)
    can_stand_in = staticmethod(english_grammar.can_stand_in)

    def ends_sentence(self, words: Sequence[Word], index: int, stop: str) -> bool:
        word = words[index]
        if word.trail[0] == "." and english_grammar.is_abbreviation(word.text):
            return False
        is_last_word = index + 1 == len(words)
        return is_last_word or not words[index + 1].text[0].islower()

    def fold(self, word: str) -> str:
        return word.casefold()
