"""Persian, which is often typed with Arabic letters or with a space in place of the half-space."""

import regex

from stimuli.languages.spaced import Spaced

_PERSIAN_LETTERS = str.maketrans("\u064a\u0649\u0643", "\u06cc\u06cc\u06a9")  # Arabic yeh, alef maksura and kaf.
_VERB_PREFIX = regex.compile(r"\b(ن?می)[ \u200c]+(?=\p{L})")


class Persian(Spaced):
    name = "fa"
    label = "Persian"
    script = "Arabic"
    place = 200

    def normalized(self, text: str) -> str:
        return _VERB_PREFIX.sub("\\1\u200c", super().normalized(text).translate(_PERSIAN_LETTERS))
