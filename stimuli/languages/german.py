"""German."""

from stimuli.languages.spaced import Spaced


class German(Spaced):
    name = "de"
    label = "German"
    place = 3
    conjunctions = ("und", "oder", "aber")
    telltales = frozenset({"der", "und", "das", "ist", "mit", "von", "nicht", "sich", "ein", "auf"})
