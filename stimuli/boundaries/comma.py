"""Where a clause starts with a conjunction (the paper's experiment 3)."""

from collections.abc import Sequence

from iwproject.errors import Refusal, noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word


class Comma(Boundary):
    name = "comma"
    label = noop("A comma before a conjunction")
    place = 2
    method = "a comma followed by a conjunction"
    mark = "comma"
    precedes_capital = False

    def marker(self, words: Sequence[Word], index: int) -> str:
        if not self.conjunctions:
            raise Refusal("iwlab knows no conjunctions of {language}; name them.", language=self.language.label)
        word = words[index]
        if word.trail.endswith((",", "，")) and not word.ends_line and words[index + 1].text in self.conjunctions:
            return word.trail[-1]
        return ""
