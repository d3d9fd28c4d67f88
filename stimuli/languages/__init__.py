"""Everything that differs between languages. Each language is a class in a file of this package."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import regex

from iwproject import kinds
from stimuli.science.words import Slot, Word, segment


class Language(kinds.Kind, ABC):
    """Its `name` is its code. The participants' texts are in `humanstudy/wording/NAME` and `humanstudy/locale`."""

    # For articles. A text whose lines are within `wrap_width` may be hard-wrapped.
    joiner: str
    other_script: regex.Pattern
    wrap_width: int
    # The encoding in which Windows saves this language.
    code_page = "cp1252"
    length_unit: str
    too_short: str
    # Frequent words that other languages lack, used to notice that a corpus was imported in the wrong language.
    telltales: frozenset[str] = frozenset()

    # For items. The paper found a `clear_comma_effect` in some languages only.
    target: regex.Pattern
    conjunctions: tuple[str, ...]
    has_capitals: bool
    clear_comma_effect: bool

    # Answers are pooled by their unit. A model's units are either sampled, or have an exact distribution.
    unit_name: str
    is_sampled: bool
    foreign_in_answer: regex.Pattern
    counted_in_answer: regex.Pattern
    has_traditional_script = False

    # For participants. These sentences are translated by the participants' catalogue.
    locale: str
    currency: str
    answer_length: tuple[str, str]
    wrong_script: str
    wrong_start: str

    @abstractmethod
    def tokens(self, line: str) -> Iterable[str]:
        """The line's words and marks."""

    def segment(self, text: str) -> list[Word]:
        return segment(text, self.tokens, self.joiner)

    @abstractmethod
    def length(self, text: str) -> int:
        """The text's length in `length_unit`."""

    @abstractmethod
    def line_start(self, line: str) -> str:
        """The shortest start of this line that hard-wrapping could have left on the line before."""

    @abstractmethod
    def ends_sentence(self, words: Sequence[Word], index: int, stop: str) -> bool:
        """Whether this stop after `words[index]` certainly ends a sentence."""

    @abstractmethod
    def unit(self, answer: str) -> str | None:
        """The unit by which this answer is counted, or None if the answer does not start with one."""

    @abstractmethod
    def tags(self, texts: Sequence[Sequence[str]]) -> list[list[str]]:
        """A part of speech for each written word of each text."""

    @abstractmethod
    def slots(self, words: Sequence[str], tagged: Sequence[str]) -> Iterator[Slot]:
        """The nouns and verbs among words that have no punctuation between them."""

    @abstractmethod
    def can_stand_in(self, slot: Slot) -> bool:
        """Whether this noun or verb may replace another one in meaningless text."""


def _all() -> dict[str, Language]:
    """The languages that have a class of their own, followed by those that `spaced` only lists."""
    # This is imported late because `spaced` subclasses `Language`.
    from stimuli.languages import spaced

    classes = kinds.find(Language)  # type: ignore[type-abstract]
    for listed in sorted(spaced.listed(), key=lambda language: language.label):
        classes.setdefault(listed.name, listed)
    return {name: language() for name, language in classes.items()}


LANGUAGES = _all()
