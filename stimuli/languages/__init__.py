"""All that differs between languages. Each is a class in a file of this package."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module

import regex

from iwproject import kinds
from stimuli.science.words import Slot, Word, segment


class Language(kinds.Kind, ABC):
    """Its `name` is its code. The participants' texts are in `humanstudy/wording/NAME` and `humanstudy/locale`."""

    # Articles. A text whose lines are within `wrap_width` may be hard-wrapped; `length_unit` is what `length` counts.
    joiner: str
    other_script: regex.Pattern
    wrap_width: int
    code_page = "cp1252"
    length_unit: str
    too_short: str
    # Frequent words that other languages lack, to notice a corpus in the wrong one.
    telltales: frozenset[str] = frozenset()

    # Items. The paper found a `clear_comma_effect` in some languages only.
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

    # Participants. These sentences are translated by their catalogue.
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
    def length(self, text: str) -> int: ...

    @abstractmethod
    def line_start(self, line: str) -> str:
        """The least of a line that would have fitted on the line before."""

    @abstractmethod
    def ends_sentence(self, words: Sequence[Word], index: int, stop: str) -> bool:
        """Whether this stop after `words[index]` surely does."""

    @abstractmethod
    def unit(self, answer: str) -> str | None:
        """None if the text starts with none."""

    @abstractmethod
    def tags(self, texts: Sequence[Sequence[str]]) -> list[list[str]]:
        """A part of speech for each written word of each text."""

    @abstractmethod
    def slots(self, words: Sequence[str], tagged: Sequence[str]) -> Iterator[Slot]:
        """The nouns and verbs among words that have no punctuation between them."""

    @abstractmethod
    def can_stand_in(self, slot: Slot) -> bool: ...


def _all() -> dict[str, Language]:
    own = kinds.find(Language)  # type: ignore[type-abstract]
    listed = sorted(import_module(f"{__name__}.spaced").listed(), key=lambda kind: kind.label)
    return {name: kind() for name, kind in (own | {kind.name: kind for kind in listed} | own).items()}


LANGUAGES = _all()
