"""Spanish."""

from stimuli.languages.spaced import Spaced


class Spanish(Spaced):
    name, label, place = "es", "Spanish", 4
    conjunctions = ("y", "e", "o", "u", "pero")
    telltales = frozenset({"el", "y", "los", "las", "del", "por", "pero", "su"})
