"""Taking out the stop, and the capital that starts the sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from iwproject.errors import noop
from stimuli.languages import Language
from stimuli.manipulations.no_marker import NoMarker
from stimuli.science.spans import Span
from stimuli.science.words import Word


class NoCue(NoMarker):
    name = "no-cue"
    label = noop("The stop and the capital after it are removed")
    place = 2
    method = "The boundary's stop and the capital after it were removed."
    short = "no marker, no capital"
    needs_capitals = True
    leaves_out = noop("Items that start with a name or “I” are left out.")

    def __init__(self, language: Language, seed: int = 0) -> None:
        super().__init__(language, seed)
        self.mid_sentence: Counter[str] = Counter()

    def learn(self, digest: str, words: Sequence[Word]) -> None:
        self.mid_sentence.update(
            word.text for before, word in pairwise(words) if not (before.trail or before.ends_line or word.lead)
        )

    def admits(self, span: Span) -> bool:
        """A sentence is left out if its first word has a capital in any position: `Kocher`, `I`, `NASA`, `French`."""
        sentence = span.words[-span.distance :]
        first = sentence[0].replace("’", "'").partition("'")[0]
        if first == "I" or not first[0].isupper() or first != first.capitalize():
            return False
        if self.mid_sentence[first] > self.mid_sentence[first.lower()]:
            return False
        tag = self.language.tags([sentence])[0][0]
        leads_name = tag[:2] in ("NN", "AJ") and len(sentence) > 1 and sentence[1][0].isupper()
        return tag != "NP0" and not leads_name

    def apply(self, spans: Sequence[Span]) -> Iterable[Span]:
        for span in super().apply(spans):
            words = list(span.words)
            words[-span.distance] = words[-span.distance].lower()
            yield replace(span, words=tuple(words))
