"""The log of who changed or exported what, as far as one researcher may read it."""

from typing import Any

from django.contrib.admin.models import ADDITION
from django.contrib.contenttypes.models import ContentType
from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast
from django.db.models.signals import post_save
from django.dispatch import receiver

from humanstudy import access
from humanstudy.models import Study
from iwproject import jobs
from iwproject.models import Entry, Researcher
from modelruns.models import Run
from stimuli.models import Corpus, StimulusSet

SHARED = (Corpus, StimulusSet, Run)


@receiver(post_save, sender=Corpus)
@receiver(post_save, sender=StimulusSet)
@receiver(post_save, sender=Study)
def log_what_a_job_made(instance: Any, created: bool, **signal: Any) -> None:
    """It did not exist yet when the request was answered, so the request could not log it."""
    if created and (job := jobs.current()) and job.owner_id:
        Entry.objects.log_actions(job.owner_id, [instance], ADDITION, "Created")


def entries_for(user: Any) -> QuerySet[Entry]:
    """About their studies, their account and what all share. A superuser also reads of deleted studies."""
    entries = Entry.objects.select_related("user", "content_type").order_by("-pk")
    if user.is_superuser:
        return entries  # type: ignore[return-value]
    kind = ContentType.objects.get_for_model
    studies = access.studies_for(user).values(text=Cast("pk", CharField()))
    accounts = [kind(Researcher), kind(Researcher, for_concrete_model=False)]
    return entries.filter(  # type: ignore[return-value]
        Q(content_type__in=[kind(model) for model in SHARED])
        | Q(content_type=kind(Study), object_id__in=studies)
        | Q(content_type__in=accounts, object_id=str(user.pk))
    )
