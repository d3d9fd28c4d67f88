"""Taking the boundary's punctuation out (the paper's experiments 2 and 3)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from iwproject.errors import noop
from stimuli.manipulations import Manipulation
from stimuli.science.spans import Span


class NoMarker(Manipulation):
    name = "no-marker"
    label = noop("The boundary's punctuation is removed")
    place = 1
    method = "The boundary's punctuation was removed."
    short = "no {boundary.mark}"

    def apply(self, spans: Sequence[Span]) -> Iterable[Span]:
        for span in spans:
            words = list(span.words)
            last = -span.distance - 1
            words[last] = words[last].removesuffix(span.marker).rstrip()
            yield replace(span, words=tuple(words), marker="")
