"""English: words between spaces, and answers pooled by their first word."""

import unicodedata
from collections.abc import Sequence

import regex

from iwproject.errors import noop
from stimuli.languages import Language, english_grammar
from stimuli.science.words import ALNUM, Word

# A single quote opens nothing here: `'s` goes on with the word before.
_FIRST_WORD = regex.compile(rf"""["“(\[]?([\p{{L}}\p{{N}}]{ALNUM}*(?:['.\-]{ALNUM}+|(?<=\d),\d+)*)""")
_SPELLING = str.maketrans({"’": "'", "ʼ": "'", "‐": "-"})


class English(Language):
    name, label, locale, currency = "en", noop("English"), "en", "GBP"
    joiner, wrap_width = " ", 135
    other_script = foreign_in_answer = regex.compile(r"(?V1)[\p{L}--\p{Latin}--\p{Common}]")
    length_unit, too_short = "words", noop("under {length:,} words")
    target = regex.compile(r"[\p{L}\p{M}]+")
    conjunctions = ("and", "or", "but")
    has_capitals, clear_comma_effect = True, False
    unit_name, is_sampled = "first word", True
    counted_in_answer = regex.compile(rf"{ALNUM}\S*")
    answer_length = "%s word", "%s words"
    wrong_script = "Please write in English."
    wrong_start = "Please start with a word or a number, not with a mark or a symbol: 5 dollars for $5."
    tags = staticmethod(english_grammar.tags)
    slots = staticmethod(english_grammar.slots)
    can_stand_in = staticmethod(english_grammar.can_stand_in)

    def tokens(self, line: str) -> list[str]:
        return line.split()

    def length(self, text: str) -> int:
        return len(text.split())

    def line_start(self, line: str) -> str:
        return line.partition(" ")[0]

    def ends_sentence(self, words: Sequence[Word], index: int, stop: str) -> bool:
        is_short_for = words[index].trail[0] == "." and english_grammar.is_abbreviation(words[index].text)
        return not is_short_for and not (index + 1 < len(words) and words[index + 1].text[0].islower())

    def unit(self, answer: str) -> str | None:
        """The first word, case-folded."""
        word = _FIRST_WORD.match(unicodedata.normalize("NFKC", answer.lstrip()).translate(_SPELLING))
        return word[1].casefold() if word and not self.other_script.search(word[1]) else None
