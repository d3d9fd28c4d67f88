"""Taking the boundary's punctuation out (the paper's experiments 2 and 3)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from iwproject.errors import noop
from stimuli.manipulations import Manipulation
from stimuli.science.spans import Span


class NoMarker(Manipulation):
    name, label, place = "no-marker", noop("The boundary's punctuation is removed"), 1
    method, short = "The boundary's punctuation was removed.", "no {boundary.mark}"

    def apply(self, spans: Sequence[Span]) -> Iterable[Span]:
        for span in spans:
            words, last = list(span.words), -span.distance - 1
            words[last] = words[last].removesuffix(span.marker).rstrip()
            yield replace(span, words=tuple(words), marker="")
