"""How long a run will take, and how far it has come."""

from dataclasses import dataclass
from statistics import mean

from django.db.models import Sum
from django.utils.translation import gettext as _

from modelruns import results
from modelruns.models import Run, Shard, Worker
from modelruns.science import stopping
from stimuli.science.design import RANDOM, SHUFFLED, WINDOW_ONLY, Design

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
        return _("%(minutes)d min") % {"minutes": minutes} if minutes else _("under a minute")


def progress(run: Run) -> Progress | None:
    """From the workers that are on the run now; None until one of them has been timed."""
    if run.state != Run.State.RUNNING:
        return None
    speed = run.shards.filter(finished_at=None).exclude(worker=None).aggregate(items=Sum("speed"))["items"]
    return Progress(speed * run.prompts_per_item, (run.expected_items - run.items_done) / speed) if speed else None


def reached(run: Run) -> str:
    """How well a finished run with a margin knows its steps."""
    if not run.until or run.state != Run.State.DONE:
        return ""
    widest = max(stopping.margins(run.stimuli.design, run.order[1], results.scores(run).deficits).values())
    if widest <= run.until:
        return _("Every step is known to ± {margin:.4f} nats or better.").format(margin=widest)
    told = _("The set ran out of items at ± {margin:.4f} nats, short of ± {until}; a larger corpus would give more.")
    return told.format(margin=widest, until=run.until)


def words_an_item(design: Design, seeds: int, *, is_lean: bool = False) -> float:
    """Roughly how many a model computes on a grid. A shuffled context shares a third with its neighbours'."""

    def words(one: Design) -> float:
        shown, once = sum(one.windows), one.span + sum(one.windows) * (WINDOW_ONLY in one.conditions)
        each = {RANDOM: one.span + shown, SHUFFLED: one.span * (1 + 2 * len(one.windows)) / 3 + shown / 3}
        return once + seeds * sum(each.get(name, 0) for name in one.conditions)

    return mean(words(stopping.lean(design, at, design.conditions) if is_lean else design) for at in design.distances)


def seconds_a_word() -> float:
    """For a model of GPT-2's size, on the workers that last scored a grid here, or else on a laptop."""
    timed = Shard.objects.filter(speed__gt=0, run__parameters__gt=0, run__stimuli__for_people=False)
    if not (shard := timed.select_related("run__stimuli").defer("result").last()):
        return LAPTOP_SECONDS_A_WORD
    run, workers = shard.run, Worker.objects.count() or 1
    words = words_an_item(run.stimuli.design, run.seeds, is_lean=bool(run.until)) * (shard.speed or 1) * workers
    return GPT2_PARAMETERS / (run.parameters or 1) / words
