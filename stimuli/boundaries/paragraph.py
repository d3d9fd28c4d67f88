"""Where a paragraph ends. People and models see the line break."""

from collections.abc import Sequence

from iwproject.errors import noop
from stimuli.boundaries.sentence import Sentence
from stimuli.science.words import Word


class Paragraph(Sentence):
    name = "paragraph"
    label = noop("The end of a paragraph")
    place = 3
    method = "the start of its paragraph"
    mark = "break"
    keeps_break = True

    def marker(self, words: Sequence[Word], index: int) -> str:
        return super().marker(words, index) if words[index].ends_line else ""
