"""The researcher's words for presets and settings."""

from django.utils.translation import gettext_lazy as _

from stimuli.science.design import COMMA, MEANINGLESS, NO_CUE, NO_MARKER, SENTENCE

LANGUAGES = {"zh": _("Chinese"), "en": _("English")}
PRESETS = {
    "human": _("People and models: 50 items, windows 8–12 (human)"),
    "exp1": _("Models only: the full grid (exp1)"),
    "exp2-no-marker": _("Models only: without the stop (exp2-no-marker)"),
    "exp2-no-cue": _("Models only: without the stop and the capital (exp2-no-cue)"),
    "exp2-meaningless": _("Models only: nouns and verbs swapped (exp2-meaningless)"),
    "exp3-comma": _("Models only: a comma as the boundary (exp3-comma)"),
    "exp3-no-comma": _("Models only: without that comma (exp3-no-comma)"),
    "long-context": _("Models only: spans of 1,000 words (long-context)"),
}
BOUNDARIES = {SENTENCE: _("The end of a sentence"), COMMA: _("A comma before a conjunction")}
MANIPULATIONS = {
    NO_MARKER: _("The boundary's punctuation is removed"),
    NO_CUE: _("The stop and the capital after it are removed"),
    MEANINGLESS: _("Nouns and verbs are swapped for others"),
}
