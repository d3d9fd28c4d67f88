"""What keeps studies moving while nobody looks."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from humanstudy import recruiters
from humanstudy.imports import uploads
from humanstudy.models import Participant, Study
from humanstudy.participation import progress, trials
from iwproject.serving import links
from iwproject.storage import scrubbing

PREVIEW_LIFE = timedelta(days=1)
QUIET = timedelta(minutes=1)


def tend() -> None:
    free_idle_slots()
    discard_previews()
    for recruiter in recruiters.by_name().values():
        recruiter.tend()


def free_idle_slots() -> None:
    at_work = Participant.objects.filter(progress=Participant.Progress.ACTIVE, origin=Participant.Origin.REAL)
    for study in Study.objects.filter(pk__in=at_work.values("study")):
        idle = timedelta(minutes=study.idle_minutes)
        for person in at_work.filter(study=study, seen_at__lte=timezone.now() - idle):
            progress.drop(person, idle)


def discard_previews() -> None:
    old = Participant.objects.filter(number=None, seen_at__lt=timezone.now() - PREVIEW_LIFE)
    if old.exists():
        with transaction.atomic():
            trials.discard(old)


def check_link() -> None:
    if links.public() and Study.objects.exclude(state=Study.State.CLOSED).exists():
        links.check()


def clear_traces() -> None:
    """Of answers that were erased or never stored."""
    uploads.discard_abandoned()
    at_work = Participant.objects.filter(progress=Participant.Progress.ACTIVE, seen_at__gt=timezone.now() - QUIET)
    scrubbing.scrub(is_quiet=not at_work.exists())
