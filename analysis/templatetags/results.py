"""The filters and tags of the results pages, reports and R scripts."""

from django import template

from analysis import needed_runs, numbers, partial, planner
from analysis.figures.names import public_name
from stimuli.models import StimulusSet

register = template.Library()
register.filter("model_name", public_name)
register.filter("can_be_planned", planner.can_plan)
register.simple_tag(partial.so_far, name="partial_results")
for written in (numbers.number, numbers.percent, numbers.small_percent, numbers.p_value):
    register.filter(written)


@register.filter
def r_string(text: str) -> str:
    """A string literal of R. It is all ASCII, so that it means the same in every locale."""
    escaped = (one if " " <= one <= "~" and one not in '"\\' else f"\\U{{{ord(one):x}}}" for one in text)
    return '"' + "".join(escaped) + '"'


@register.filter
def comparison_query(stimuli: StimulusSet) -> str:
    return "&".join(f"run={run.pk}" for run in needed_runs.finished_runs(stimuli))
