"""Where a paragraph ends. People and models see the line break."""

from collections.abc import Sequence

from iwproject.errors import noop
from stimuli.boundaries.sentence import Sentence
from stimuli.science.words import Word


class Paragraph(Sentence):
    name, label, place = "paragraph", noop("The end of a paragraph"), 3
    method, mark, keeps_break = "the start of its paragraph", "break", True

    def marker(self, words: Sequence[Word], index: int) -> str:
        return super().marker(words, index) if words[index].ends_line else ""
