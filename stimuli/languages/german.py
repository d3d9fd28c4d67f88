"""German."""

from stimuli.languages.spaced import Spaced


class German(Spaced):
    name, label, place = "de", "German", 3
    conjunctions = ("und", "oder", "aber")
    telltales = frozenset({"der", "und", "das", "ist", "mit", "von", "nicht", "sich", "ein", "auf"})
