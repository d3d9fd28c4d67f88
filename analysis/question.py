"""A study's main question and its answer, in plain words."""

from typing import Any

from django.utils.translation import gettext as _

from analysis import studies
from analysis.science import verdicts
from analysis.science.comparison import Row
from humanstudy.models import Study
from stimuli import sets
from stimuli.science.design import NORMAL, WINDOW_ONLY, format_lengths

CONTEXT_SHOWN = 60


def described(study: Study) -> dict[str, Any] | None:
    """None if the design has no step."""
    if versions := study.stimuli.design.versions:
        text = _("Do the versions differ in how far damaging the context moves the answers, over all windows?")
        if not study.conditions:
            text = _("Do the versions differ in how often the target is given or, without targets, in their entropy?")
        return {"text": text, "condition": [NORMAL, *study.conditions][-1], "versions": versions}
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


def answer(study: Study, rows: list[Row]) -> str:
    main = next(iter(rows), None)
    if study.stimuli.design.versions:
        return " ".join(map(_of_version, rows))
    if not study.conditions:
        return ""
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


def _of_version(row: Row) -> str:
    told = {
        verdicts.ABOVE: _("Yes: it is higher in “{version}” than in “{against}”."),
        verdicts.BELOW: _("Yes: it is lower in “{version}” than in “{against}”."),
        verdicts.UNDECIDED: _("The data do not show that “{version}” differs from “{against}”."),
        verdicts.UNTESTED: _("There are too few answers to compare “{version}” with “{against}”."),
    }
    return told[verdicts.side(row)].format(**row)
