"""Any language that is written with spaces between its words. One that needs more rules has a file of its own."""

import unicodedata
from collections.abc import Iterator, Sequence

import regex

from iwproject.errors import Refusal, noop
from stimuli.languages import Language
from stimuli.science.words import ALNUM, Slot, Word

# A single quote is not among the opening marks, because `'s` continues the word before it.
_FIRST_WORD = regex.compile(rf"""["“„«»¿¡(\[]?([\p{{L}}\p{{N}}]{ALNUM}*(?:['.\-]{ALNUM}+|(?<=\d),\d+)*)""")
_SPELLING = str.maketrans(dict.fromkeys("’ʼ´`‘′", "'") | {"‐": "-"})
# Ordinals, initials and dotted abbreviations: “im 19. | Jahrhundert”, “Karl V.”, “z.B.”
_DOUBTFUL = regex.compile(r"\d$|(?:^|\P{L})\X$|\.|^[IVXLCDM]+$")
CONTEXT = 4

BY_SCRIPT = {
    "Latin": "af Afrikaans, ca Catalan, cs Czech, cy Welsh, da Danish, et Estonian, eu Basque, fi Finnish, fr French, "
    "ga Irish, gl Galician, hr Croatian, hu Hungarian, id Indonesian, is Icelandic, it Italian, lt Lithuanian, "
    "lv Latvian, ms Malay, nl Dutch, no Norwegian, pl Polish, pt Portuguese, ro Romanian, sk Slovak, sl Slovenian, "
    "sq Albanian, sv Swedish, sw Swahili, tr Turkish, vi Vietnamese",
    "Cyrillic": "be Belarusian, bg Bulgarian, kk Kazakh, mk Macedonian, ru Russian, sr Serbian, uk Ukrainian",
    "Arabic": "ar Arabic, fa Persian, ur Urdu",
    "Devanagari": "hi Hindi, mr Marathi, ne Nepali",
    "Greek": "el Greek",
    "Hebrew": "he Hebrew",
    "Hangul": "ko Korean",
    "Bengali": "bn Bengali",
    "Tamil": "ta Tamil",
}
CODE_PAGES = {
    "cp1250": "cs hr hu pl ro sk sl sq",
    "cp1251": "be bg kk mk ru sr uk",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp949": "ko",
}
CASED = ("Latin", "Cyrillic", "Greek")


class Spaced(Language):
    script = "Latin"
    currency = "EUR"
    joiner = " "
    wrap_width = 135
    length_unit = "words"
    too_short = noop("under {length:,} words")
    target = regex.compile(r"[\p{L}\p{M}]+")
    conjunctions: tuple[str, ...] = ()
    clear_comma_effect = False
    unit_name = "first word"
    is_sampled = True
    counted_in_answer = regex.compile(rf"{ALNUM}\S*")
    answer_length = "%s word", "%s words"
    wrong_script = "Please write in English."
    wrong_start = "Please start with a word or a number, not with a mark or a symbol: 5 dollars for $5."

    def __init__(self) -> None:
        self.locale = getattr(self, "locale", self.name)
        self.has_capitals = self.script in CASED
        for code_page, languages in CODE_PAGES.items():
            if self.name in languages.split():
                self.code_page = code_page
        foreign = regex.compile(rf"(?V1)[\p{{L}}--\p{{{self.script}}}--\p{{Common}}]")
        self.other_script = self.foreign_in_answer = foreign

    def tokens(self, line: str) -> list[str]:
        return line.split()

    def length(self, text: str) -> int:
        return len(text.split())

    def line_start(self, line: str) -> str:
        return line.partition(" ")[0]

    def ends_sentence(self, words: Sequence[Word], index: int, stop: str) -> bool:
        """sentencex knows the language's abbreviations. A stop that may end an ordinal or an initial never counts."""
        import sentencex

        if index + 1 == len(words):
            return True
        if words[index + 1].text[0].islower() or (stop[0] == "." and _DOUBTFUL.search(words[index].text)):
            return False
        before = " ".join(word.text for word in words[max(0, index - CONTEXT) : index + 1])
        return len(sentencex.segment(self.name, f"{before}{stop[0]} {words[index + 1].text}")) > 1

    def fold(self, word: str) -> str:
        return word.lower()

    def unit(self, answer: str) -> str | None:
        """The first word, in lower case."""
        word = _FIRST_WORD.match(unicodedata.normalize("NFKC", answer.lstrip().translate(_SPELLING)))
        return self.fold(word[1]) if word and not self.other_script.search(word[1]) else None

    def _no_tagger(self) -> Refusal:
        return Refusal("iwlab has no tagger for {language}, so it cannot swap nouns and verbs.", language=self.label)

    def tags(self, texts: Sequence[Sequence[str]]) -> list[list[str]]:
        raise self._no_tagger()

    def slots(self, words: Sequence[str], tagged: Sequence[str]) -> Iterator[Slot]:
        raise self._no_tagger()

    def can_stand_in(self, slot: Slot) -> bool:
        raise self._no_tagger()


def listed() -> Iterator[type[Spaced]]:
    """A class for each language in `BY_SCRIPT`."""
    for script, languages in BY_SCRIPT.items():
        for name, label in map(str.split, languages.split(", ")):
            yield type(label, (Spaced,), {"name": name, "label": label, "script": script, "place": 200})
