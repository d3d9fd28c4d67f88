"""An answer's final category: a researcher's resolution, else its coders' common choice, else a rule's."""

from typing import Any

from django.db import models
from django.db.models import Case, Count, Max, Min, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact
from django.utils.translation import gettext_lazy as _

from humanstudy.models import Decision, DistinctAnswer, Study
from humanstudy.science import distinct
from humanstudy.science.rules import Rules


class Status(models.TextChoices):
    RULE = "rule", _("coded by a rule")
    CODED = "coded", _("coded by coders")
    RESOLVED = "resolved", _("settled by a researcher")
    DISPUTED = "disputed", _("coders disagree")
    UNCODED = "uncoded", _("not coded yet")


def with_status(answers: QuerySet[DistinctAnswer]) -> QuerySet[Any]:
    """Add each answer's `status`, and as `chosen` the category that one of its coders chose."""
    decisions = Decision.objects.filter(answer=OuterRef("pk"))
    agreement = Case(
        When(Exact(Min("category"), Max("category")), then=Value(Status.CODED)), default=Value(Status.DISPUTED)
    )
    status = Coalesce(
        Case(When(~Q(resolution=""), then=Value(Status.RESOLVED))),
        Subquery(decisions.values("answer").annotate(agreement=agreement).values("agreement")),
        Case(When(rule=None, then=Value(Status.UNCODED)), default=Value(Status.RULE)),
    )
    return answers.annotate(status=status, chosen=Subquery(decisions.values("category")[:1]))


def decided_category(status: str, resolution: str, chosen: str | None) -> str | None:
    """What people made of an answer. An open disagreement gives None."""
    if status == Status.RESOLVED:
        return resolution
    return chosen if status == Status.CODED else None


def item_levels(study: Study) -> dict[int, dict[str, str]]:
    """By item number, what a rule can be limited by: the levels of factors, and the sheet's other columns."""
    return {
        number: {name: str(cell) for name, cell in columns.items()} | levels
        for number, levels, columns in study.used_items().values_list("number", "levels", "columns")
    }


class StudyRules:
    """A study's rules, applied to the `distinct.coded_text` of answers. Items are given by number."""

    def __init__(self, study: Study) -> None:
        self.rules = Rules(study.coding_rules, study.stimuli.language_rules.words)
        self.levels = item_levels(study) if study.coding_rules else {}

    def index(self, item: int, text: str) -> int | None:
        return self.rules.catching(text, self.levels[item]) if item in self.levels else None

    def category(self, item: int, text: str) -> str | None:
        index = self.index(item, text)
        return None if index is None else self.rules.rules[index].category


class Categories:
    """A study's decisions and rules, read once. Given an item's number, only the decisions about its answers."""

    def __init__(self, study: Study, only: int | None = None) -> None:
        self.language = study.stimuli.language_rules
        self.has_categories = bool(study.categories)
        self.rules = StudyRules(study)
        self.fingerprint = fingerprint(study)
        answers = study.distinct_answers.all() if only is None else study.distinct_answers.filter(item__number=only)
        by_people = with_status(answers).exclude(status__in=[Status.RULE, Status.UNCODED])
        rows = by_people.values_list("item__number", "text", "status", "resolution", "chosen")
        self.known = {(item, text): decided_category(*decided) for item, text, *decided in rows}

    def of(self, item: int, corrected: str) -> str | None:
        """The category of this text after the item with this number. None if it is uncoded, or after a filler."""
        if not self.has_categories:
            return None
        text = distinct.coded_text(corrected, self.language)
        if (item, text) not in self.known:
            self.known[item, text] = self.rules.category(item, text)
        return self.known[item, text]


def fingerprint(study: Study) -> list[Any]:
    """Changes whenever a category, a rule or a decision does."""
    decisions = Decision.objects.filter(coder__study=study).values_list("coder", "category")
    resolutions = study.distinct_answers.exclude(resolution="").values_list("resolution")
    return [
        study.categories,
        study.coding_rules,
        sorted(study.coders.values_list("pk", "share")),
        sorted(decisions.annotate(Count("pk"), Max("decided_at"))),
        sorted(resolutions.annotate(Count("pk"), Max("resolved_at"))),
    ]
