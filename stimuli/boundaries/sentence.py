"""Where sentences end. A doubtful stop is no boundary: a lost item costs less than a wrong one."""

from collections.abc import Sequence

import regex

from iwproject.errors import noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word

# 》 closes a title, and a question in a title ends no sentence.
_CLOSERS = r"""(?: ?[)\]}”’"'»›）］】」』〕〉＂＇]|[“‘«])*"""
_MARKER = regex.compile(rf"(?<![.!?。！？｡।؟۔])[.!?。！？｡।؟۔]+{_CLOSERS}$")
_ELLIPSIS = regex.compile(r"\. ?\.|… ?\.")


class Sentence(Boundary):
    name, label, place = "sentence", noop("The end of a sentence"), 1
    method, mark, precedes_capital = "the start of its sentence", "marker", True

    def marker(self, words: Sequence[Word], index: int) -> str:
        """The stop, with its closing quotes and brackets."""
        trail = words[index].trail
        stop = _MARKER.search(trail) if trail else None
        if not stop or (stop[0][0] == "." and _ELLIPSIS.search(trail)):
            return ""
        return stop[0] if self.language.ends_sentence(words, index, stop[0]) else ""
