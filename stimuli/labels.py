"""The researcher's words for presets and settings."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from stimuli import boundaries, languages, manipulations

PRESETS = {
    "human": _("People and models: 50 items, windows 8–12 (human)"),
    "human-scored": _("People and models: 500 items, a score for each answer, far more power (human-scored)"),
    "human-short": _(
        "People and models: 800 passages of 20 words, a score for each answer, the cheapest (human-short)"
    ),
    "exp1": _("Models only: the full grid (exp1)"),
    "exp2-no-marker": _("Models only: without the stop (exp2-no-marker)"),
    "exp2-no-cue": _("Models only: without the stop and the capital (exp2-no-cue)"),
    "exp2-meaningless": _("Models only: nouns and verbs swapped (exp2-meaningless)"),
    "exp3-comma": _("Models only: a comma as the boundary (exp3-comma)"),
    "exp3-no-comma": _("Models only: without that comma (exp3-no-comma)"),
    "long-context": _("Models only: spans of 1,000 words (long-context)"),
}
BOUNDARIES = {name: _(kind.label) for name, kind in boundaries.BOUNDARIES.items() if kind.is_drawn}
MANIPULATIONS = {name: _(kind.label) for name, kind in manipulations.MANIPULATIONS.items()}


def language_choices() -> dict[str, Any]:
    """A function, so that a new language needs no migration."""
    return {code: _(language.label) for code, language in languages.LANGUAGES.items()}
