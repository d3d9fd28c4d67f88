"""A study's main question and its answer, in plain words."""

from typing import Any

from django.utils.translation import gettext as _

from analysis.science import verdicts
from analysis.science.comparison import Row
from humanstudy.models import Study
from humanstudy.science.main_question import DROP
from stimuli.items import sets
from stimuli.science.design import NORMAL, format_lengths

CONTEXT_SHOWN = 60


def described(study: Study) -> dict[str, Any] | None:
    """None if the design cannot test the declared statistic."""
    if versions := study.stimuli.design.versions:
        text = _("Do the versions differ in how far damaging the context moves the answers, over all windows?")
        if not study.conditions:
            text = _("Do the versions differ in how often the target is given or, without targets, in their entropy?")
        return {"text": text, "condition": [NORMAL, *study.conditions][-1], "versions": versions}
    if not (asked := study.question_design().question()):
        return None
    before, *rest = (window for window in sorted(asked.contrast.weights) if asked.distance - 1 <= window)
    if asked.statistic == DROP:
        text = _(
            "Do the answers move towards those for the intact text from window {before} to {after}, across the "
            "boundary {distance} words back?"
        )
    elif asked.contrast.controls:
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
        "text": text.format(**places, controls=format_lengths(tuple(asked.contrast.controls))),
        "condition": asked.condition,
        "example": [(p.window, p.context[-CONTEXT_SHOWN:], p.shown) for p in shown if p.window in (before, rest[0])],
    }


def obstacle(study: Study) -> str:
    """Why the design cannot answer the study's question; empty if it can."""
    refusal = study.question_design().obstacle()
    return refusal.told(_) if refusal else ""


def answer(study: Study, rows: list[Row]) -> str:
    if reason := obstacle(study):
        return reason
    if study.stimuli.design.versions:
        return " ".join(map(_of_version, rows))
    if not study.conditions:
        return ""
    side = verdicts.side(next(iter(rows), None))
    if side == verdicts.UNTESTED:
        return _("There are too few answers to test the boundary.")
    if study.statistic == DROP:
        return _of_drop(side)
    return _of_step(side)


def _of_drop(side: str) -> str:
    told = {
        verdicts.ABOVE: _(
            "Yes: the answers move towards those for the intact text as the window crosses the boundary. A smooth "
            "decay does that too, so this alone is no evidence for a boundary effect."
        ),
        verdicts.BELOW: _(
            "No: the answers move away from those for the intact text as the window crosses the boundary."
        ),
        verdicts.UNDECIDED: _(
            "The data do not show that the answers move towards those for the intact text as the window crosses the "
            "boundary. A drop within the interval is not ruled out."
        ),
    }
    return told[side]


def _of_step(side: str) -> str:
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
    }
    return told[side]


def _of_version(row: Row) -> str:
    told = {
        verdicts.ABOVE: _("Yes: it is higher in “{version}” than in “{against}”."),
        verdicts.BELOW: _("Yes: it is lower in “{version}” than in “{against}”."),
        verdicts.UNDECIDED: _("The data do not show that “{version}” differs from “{against}”."),
        verdicts.UNTESTED: _("There are too few answers to compare “{version}” with “{against}”."),
    }
    return told[verdicts.side(row)].format(**row)
