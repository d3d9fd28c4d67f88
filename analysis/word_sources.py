"""Keeping the runs that score a study's answers to that study.

A run of words that belongs to no study, such as the planner's, holds only what models wrote and is shared.
"""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Q, QuerySet

from analysis.models import WordSource
from humanstudy import access
from humanstudy.models import Study
from iwproject.actions import Actor
from modelruns import word_runs
from modelruns.models import Run
from stimuli.models import StimulusSet


def usable_by(study: Study | None) -> Q:
    """Select the shared runs and the study's own."""
    shared = Q(word_sources=None)
    if study is None:
        return shared
    return shared | Q(word_sources__study=study)


def covering(
    stimuli: StimulusSet, model: str, kind: str, wanted: Mapping[int, Collection[str]], study: Study | None
) -> list[Run]:
    """Return the runs that have the wanted words. If that takes a new run, it belongs to the study."""

    def link(run: Run) -> None:
        if study:
            WordSource.objects.create(run=run, study=study)

    return word_runs.covering(stimuli, model, kind, wanted, usable_by(study), on_create=link)


def hidden_from(actor: Actor) -> QuerySet[Run]:
    """Return the runs that hold answers which the actor may not read."""
    closed = WordSource.objects.exclude(study__in=access.studies_for(actor, access.READERS))
    return Run.objects.filter(pk__in=closed.values("run"))


def runs_of(study: Study) -> QuerySet[Run]:
    return Run.objects.filter(word_sources__study=study)


def delete_with_study(instance: Study, **signal: Any) -> None:
    """Delete the runs that belong to this study alone, which would otherwise become shared."""
    of_others = WordSource.objects.exclude(study=instance)
    runs_of(instance).exclude(pk__in=of_others.values("run")).delete()
