"""How fast a run is going, and how long it has left."""

from dataclasses import dataclass

from django.db.models import Sum
from django.utils.translation import gettext as _

from modelruns.models import Run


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
    return Progress(speed * run.prompts_per_item, (run.items - run.items_done) / speed) if speed else None
