"""Taking the signs of a boundary out of a span (the paper's experiments 2 and 3)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from stimuli.science.prompts import Span
from stimuli.science.tagging import tags
from stimuli.science.words import Word


def without_marker(span: Span) -> Span:
    words = list(span.words)
    last = -span.distance - 1
    words[last] = words[last].removesuffix(span.marker).rstrip()
    return replace(span, words=tuple(words), marker="")


def without_cue(span: Span) -> Span:
    """Also without the capital that starts an English sentence."""
    words = list(without_marker(span).words)
    words[-span.distance] = words[-span.distance].lower()
    return replace(span, words=tuple(words), marker="")


class Names:
    """Tells a word that has its capital anywhere (`Kocher`, `I`, `NASA`, `French`) from one that starts a sentence."""

    def __init__(self) -> None:
        self.mid_sentence: Counter[str] = Counter()

    def learn(self, words: Sequence[Word]) -> None:
        self.mid_sentence.update(
            word.text for before, word in pairwise(words) if not (before.trail or before.ends_line or word.lead)
        )

    def start(self, span: Span) -> bool:
        sentence = span.words[-span.distance :]
        first = sentence[0].replace("’", "'").partition("'")[0]
        if first == "I" or not first[0].isupper() or first != first.capitalize():
            return True
        if self.mid_sentence[first] > self.mid_sentence[first.lower()]:
            return True
        tag = tags([sentence], "en")[0][0]
        leads_name = tag[:2] in ("NN", "AJ") and len(sentence) > 1 and sentence[1][0].isupper()
        return tag == "NP0" or leads_name
