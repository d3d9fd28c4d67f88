"""The log of who changed or exported what, as far as one researcher may read it."""

from typing import Any

from django.contrib.contenttypes.models import ContentType
from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast

from humanstudy import access
from humanstudy.models import Study
from iwproject.models import Entry, Researcher
from modelruns.models import Run
from stimuli.models import Corpus, StimulusSet

SHARED = (Corpus, StimulusSet, Run)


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
