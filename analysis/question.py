"""A study's main question and its answer, in plain words."""

from typing import Any

from django.utils.translation import gettext as _

from analysis import studies
from analysis.science import verdicts
from analysis.science.comparison import Row
from humanstudy.models import Study
from stimuli import sets
from stimuli.science.design import WINDOW_ONLY, format_lengths

CONTEXT_SHOWN = 60


def described(study: Study) -> dict[str, Any] | None:
    """None if the design has no step."""
    if not (asked := verdicts.main_question(studies.layout_of(study))):
        return None
    before, *rest = (window for window in sorted(asked.step.weights) if asked.distance - 1 <= window)
    if asked.step.controls:
        text = _(
            "From window {before} to {after}, do the answers move further towards those for the intact text when the "
            "sentence began {distance} words back than when it began {controls} words back?"
        )
    else:
        text = _(
            "Do the answers move further towards those for the intact text from window {before} to {after}, across "
            "the boundary {distance} words back, than in the one-word steps on either side together?"
        )
    places = {"before": before, "after": rest[0], "distance": asked.distance}
    item = study.stimuli.items.filter(distance=asked.distance).earliest("number")
    shown = (p for p in sets.prompts_of(study.stimuli, item) if p.condition == asked.condition)
    return {
        "text": text.format(**places, controls=format_lengths(tuple(asked.step.controls))),
        "condition": asked.condition,
        "example": [(p.window, p.context[-CONTEXT_SHOWN:], p.shown) for p in shown if p.window in (before, rest[0])],
    }


def answer(main: Row | None) -> str:
    told = {
        verdicts.ABOVE: _(
            "Yes: the answers change faster at the boundary than elsewhere. That is evidence for a boundary effect."
        ),
        verdicts.BELOW: _(
            "No: the answers change more slowly at the boundary than elsewhere, the opposite of a boundary effect."
        ),
        verdicts.UNDECIDED: _(
            "The data do not show that the answers change faster at the boundary than elsewhere. That neither "
            "supports a boundary effect nor rules out one within the interval."
        ),
        verdicts.UNTESTED: _("There are too few answers, or not the right windows, to test the boundary."),
    }
    if main and main["condition"] == WINDOW_ONLY:
        return _("With window-only alone there is no verdict: the marker itself makes a longer window longer still.")
    return told[verdicts.side(main)]
