"""Spanish."""

from stimuli.languages.spaced import Spaced


class Spanish(Spaced):
    name = "es"
    label = "Spanish"
    place = 4
    conjunctions = ("y", "e", "o", "u", "pero")
    telltales = frozenset({"el", "y", "los", "las", "del", "por", "pero", "su"})
