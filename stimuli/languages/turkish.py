"""Turkish, in which I and İ are the capitals of different letters."""

from stimuli.languages.spaced import Spaced

# Unicode's SpecialCasing.txt has these rules for Turkish, and Python does not apply them.
_SMALL = str.maketrans("Iİ", "ıi")


class Turkish(Spaced):
    name = "tr"
    label = "Turkish"
    place = 200

    def fold(self, word: str) -> str:
        return word.translate(_SMALL).lower()

    def capitalized(self, word: str) -> str:
        return "İ" + word[1:] if word.startswith("i") else super().capitalized(word)
