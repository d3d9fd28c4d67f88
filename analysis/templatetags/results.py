"""Numbers as the results pages write them."""

from typing import Any

from django import template

from analysis import needed_runs, partial, planner
from analysis.figures.names import public_name
from stimuli.models import StimulusSet

register = template.Library()
register.filter("model_name", public_name)
register.filter("can_be_planned", planner.can_plan)
register.simple_tag(partial.so_far, name="partial_results")


@register.filter
def number(value: Any, digits: int = 3) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−") if isinstance(value, int | float) else "—"


@register.filter
def percent(value: Any) -> str:
    return f"{value:.0%}" if isinstance(value, int | float) else "—"


@register.filter
def p_value(value: float) -> str:
    return "p < .001" if value < 0.001 else "p = " + f"{value:.3f}".removeprefix("0")


@register.filter
def comparison_query(stimuli: StimulusSet) -> str:
    return "&".join(f"run={run.pk}" for run in needed_runs.finished_runs(stimuli))
