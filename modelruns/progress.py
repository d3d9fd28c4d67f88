"""How long a run will take, and how far it has come."""

from dataclasses import dataclass

from django.db.models import Sum
from django.utils.translation import gettext as _

from modelruns.kinds import WITH_FORECAST
from modelruns.models import Run, Shard, Worker

GPT2_PARAMETERS = 124e6
LAPTOP_SECONDS_A_WORD = 0.0015


@dataclass(frozen=True)
class Progress:
    prompts_a_second: float
    seconds_left: float

    @property
    def time_left(self) -> str:
        minutes = round(self.seconds_left / 60)
        if minutes >= 60:
            return _("%(hours)d h %(minutes)d min") % {"hours": minutes // 60, "minutes": minutes % 60}
        if minutes:
            return _("%(minutes)d min") % {"minutes": minutes}
        return _("under a minute")


def progress(run: Run) -> Progress | None:
    """From the workers that are on the run now; None until one of them has been timed."""
    if run.state != Run.State.RUNNING:
        return None
    speed = run.shards.filter(finished_at=None).exclude(worker=None).aggregate(items=Sum("speed"))["items"]
    if not speed:
        return None
    return Progress(speed * run.prompts_per_item, (run.expected_items - run.items_done) / speed)


def seconds_a_word() -> float:
    """For a model of GPT-2's size, on the workers that last scored a grid here, or else on a laptop."""
    timed = Shard.objects.filter(speed__gt=0, run__parameters__gt=0, run__kind_name__in=WITH_FORECAST)
    shard = timed.select_related("run__stimuli").defer("result").last()
    if shard is None:
        return LAPTOP_SECONDS_A_WORD
    run = shard.run
    items_a_second = (shard.speed or 1) * max(1, Worker.objects.count())
    words_a_second = run.kind.words_an_item(run.stimuli.design, run.seeds) * items_a_second
    return GPT2_PARAMETERS / (run.parameters or 1) / words_a_second
