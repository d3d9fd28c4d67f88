"""Where sentences end. A doubtful stop does not count, because losing an item is better than using a wrong one."""

from collections.abc import Sequence

import regex

from iwproject.errors import noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word

# 》 closes a title, and a question mark in a title does not end a sentence.
_CLOSERS = r"""(?: ?[)\]}”’"'»›）］】」』〕〉＂＇]|[“‘«])*"""
_MARKER = regex.compile(rf"(?<![.!?。！？｡।؟۔])[.!?。！？｡।؟۔]+{_CLOSERS}$")
_ELLIPSIS = regex.compile(r"\. ?\.|… ?\.")


class Sentence(Boundary):
    name = "sentence"
    label = noop("The end of a sentence")
    place = 1
    method = "the start of its sentence"
    mark = "marker"
    precedes_capital = True

    def marker(self, words: Sequence[Word], index: int) -> str:
        """The stop, with its closing quotes and brackets."""
        trail = words[index].trail
        stop = _MARKER.search(trail) if trail else None
        if not stop or (stop[0][0] == "." and _ELLIPSIS.search(trail)):
            return ""
        return stop[0] if self.language.ends_sentence(words, index, stop[0]) else ""
