"""A few of a run's replies, for its page."""

from itertools import islice

from django import template

from modelruns import results
from modelruns.models import Run
from modelruns.science.predictions import Scores
from modelruns.science.replies import Reading, Reply

PROMPTS_SHOWN, REPLIES_SHOWN = 6, 4

register = template.Library()


@register.simple_tag
def first_replies(run: Run) -> list[tuple[str, Reply, Reading]]:
    finished = run.shards.exclude(finished_at=None).order_by("first").values_list("first", "result")[:PROMPTS_SHOWN]
    scores = Scores([(first, bytes(result or b"")) for first, result in finished])
    few = {key: replies[:REPLIES_SHOWN] for key, replies in islice(scores.replies.items(), PROMPTS_SHOWN)}
    return [(one.text, one.reply, one.reading) for one in results.read_replies(run, few)]
