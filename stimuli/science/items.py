"""Finding the places in an article where an item can stand."""

from collections import defaultdict
from collections.abc import Sequence

from stimuli.boundaries import BOUNDARIES
from stimuli.boundaries.sentence import Sentence
from stimuli.languages import Language
from stimuli.science.design import Design
from stimuli.science.words import Word


class Search:
    """The rules of an item, applied to one article. An `onset` is the index of the first word after a boundary."""

    def __init__(self, words: Sequence[Word], language: Language, design: Design) -> None:
        self.words = words
        self.language = language
        self.design = design
        self.stops = self._markers(Sentence.name)
        self.markers = self.stops if design.boundary == Sentence.name else self._markers(design.boundary)

    def _markers(self, kind: str) -> list[str]:
        boundary = BOUNDARIES[kind](self.language, self.design.conjunctions, self.design.mark)
        return [boundary.marker(self.words, index) for index in range(len(self.words))]

    def onsets(self) -> dict[int, list[int]]:
        """For each distance, the boundaries that give an item."""
        found = defaultdict(list)
        for onset, marker in enumerate(self.markers, 1):
            if marker and self._ends_in_its_line(onset):
                plain = self._plain_words(onset)
                for distance in self.design.distances:
                    if distance <= plain and self._is_target(onset + distance) and self._has_span(onset + distance):
                        found[distance].append(onset)
        return found

    def _ends_in_its_line(self, onset: int) -> bool:
        """Whether the words from `onset` on are a sentence, unlike a heading."""
        for index in range(onset, len(self.words)):
            if self.stops[index] or self.words[index].ends_line:
                return bool(self.stops[index])
        return False

    def _plain_words(self, onset: int) -> int:
        """How many words in a row, from `onset` on, have no punctuation. The sentence's last word has some."""
        first_punctuated = next(index for index in range(onset, len(self.words)) if not self.words[index].is_plain)
        return first_punctuated - onset

    def _is_target(self, index: int) -> bool:
        return not self.words[index].lead and bool(self.language.target.fullmatch(self.words[index].text))

    def _has_span(self, target: int) -> bool:
        start = target - self.design.span
        if start < 0:
            return False
        if start == 0 or not self.design.start_at_sentence:
            return True
        return bool(self.stops[start - 1])
