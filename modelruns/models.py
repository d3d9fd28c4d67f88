"""A model's run over a stimulus set, the shards it is scored in, and the workers that score them."""

from functools import cached_property
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from iwproject.errors import Refusal
from modelruns.kinds import RUN_KINDS, RunKind
from modelruns.science import stopping
from modelruns.science.predictions import API, CONTINUING, DEFAULT_SAMPLES, INSTRUCTED, UNTRAINED, joint_digest
from stimuli.models import StimulusSet

MODEL_LENGTH = 500


class Order(NamedTuple):
    """The numbers and distances of all of a set's items, in the order in which a run scores them."""

    numbers: np.ndarray
    distances: np.ndarray


class Run(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("running")
        AWAY = "away", _("scored elsewhere")
        DONE = "done", _("done")
        FAILED = "failed", _("failed")
        CANCELLED = "cancelled", _("cancelled")

    ACTIVE = (State.WAITING, State.RUNNING)
    LEAVES_SET_FREE = Q(items_done=0, state__in=[State.FAILED, State.CANCELLED])

    stimuli = models.ForeignKey(StimulusSet, models.PROTECT, related_name="runs", verbose_name=_("stimulus set"))
    kind_name = models.CharField(max_length=30, help_text="A class in modelruns/kinds.")
    model = models.CharField(_("model"), max_length=MODEL_LENGTH)
    # A folder's file sizes and dates, so that new weights under an old name make a new run.
    stamp = models.CharField(max_length=64, blank=True, default="")
    untrained = models.BooleanField(_("untrained"), default=False)
    seeds = models.PositiveSmallIntegerField(_("seeds"), default=1)
    samples = models.PositiveIntegerField(_("samples"), default=DEFAULT_SAMPLES)
    asked_precision = models.CharField(max_length=10, default="auto")
    until = models.FloatField(default=0, help_text="The margin in nats at which it stops; 0 to score everything.")
    stage = models.JSONField(null=True, help_text="With a margin: what is being scored now.")
    in_turn = models.BooleanField(default=False, help_text="Whether distances take turns. Else items go by number.")
    frees_disk = models.BooleanField(default=False, help_text="A worker deletes the download when it is done with it.")
    words = models.JSONField(null=True, help_text="By item. A run with these gives their probabilities, and no more.")
    task = models.JSONField(null=True, help_text="What a run of continuations is asked: a `Task`.")

    # The first worker that loads the model sets these three, and the other workers use the same.
    precision = models.CharField(_("precision"), max_length=10, blank=True)
    revision = models.CharField(_("revision"), max_length=64, blank=True)
    parameters = models.BigIntegerField(_("parameters"), null=True)

    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING, db_index=True)
    # Why it failed: a refusal's template and its values, which are shown in the reader's language.
    refusal = models.JSONField(null=True)
    items = models.PositiveIntegerField(_("items"), default=0)
    items_done = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        verbose_name = _("model run")
        verbose_name_plural = _("model runs")
        constraints = [
            # Runs that are given words or a task differ in those, and may be alike in everything else.
            models.UniqueConstraint(
                fields=[
                    "stimuli",
                    "kind_name",
                    "model",
                    "stamp",
                    "untrained",
                    "seeds",
                    "samples",
                    "asked_precision",
                    "until",
                ],
                condition=Q(words__isnull=True, task__isnull=True),
                name="run_once",
            ),
            models.CheckConstraint(condition=Q(items_done__lte=F("items")), name="no_item_scored_twice"),
        ]

    def __str__(self) -> str:
        title = f"{self.source} · {self.stimuli}"
        if self.kind.title_note:
            title += f" ({gettext(self.kind.title_note)})"
        return title

    def get_absolute_url(self) -> str:
        return reverse("admin:modelruns_run_change", args=[self.pk])

    @property
    def kind(self) -> RunKind:
        return RUN_KINDS[self.kind_name]

    @property
    def source(self) -> str:
        if self.untrained:
            return self.model + UNTRAINED
        if self.task and not self.model.startswith(API):
            return self.model + (INSTRUCTED if self.is_instructed else CONTINUING)
        return self.model

    @property
    def is_instructed(self) -> bool:
        return bool(self.task and self.task["instructions"])

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def prompts_per_item(self) -> int:
        return self.kind.prompts_per_item(self.stimuli.design, self.seeds)

    @property
    def expected_items(self) -> int:
        return self.kind.expected_items(self)

    @property
    def extent(self) -> str:
        return self.kind.extent(self)

    @property
    def method(self) -> str:
        return self.kind.method(self)

    @property
    def outcome(self) -> str:
        if self.state != self.State.DONE:
            return ""
        return self.kind.outcome(self, gettext)

    @cached_property
    def order(self) -> Order:
        """A shard's `first` and `last` are places in this order, counted from 1."""
        numbers, distances = np.array(list(self.stimuli.items.values_list("number", "distance"))).T
        if not self.in_turn:
            return Order(numbers, distances)
        indices = stopping.in_turn(distances)
        return Order(numbers[indices], distances[indices])

    @property
    def failure(self) -> Refusal | None:
        """The stored refusal, ready to be raised again."""
        if not self.refusal:
            return None
        template, values = self.refusal
        return Refusal(template, **values)

    @property
    def refusal_text(self) -> str:
        """Why the run failed, in the reader's language. It is empty if the run has not failed."""
        if self.failure is None:
            return ""
        return self.failure.told(gettext)

    def provenance(self) -> dict[str, Any]:
        """What produced the results so far."""
        shards: list[Any] = list(self.shards.exclude(finished_at=None).values_list("digest", "facts"))

        def seen(name: str) -> list[str]:
            return sorted({facts[name] for _digest, facts in shards})

        record = {
            "source": self.source,
            "model": self.model,
            "untrained": self.untrained,
            "revision": self.revision,
            "precision": self.precision,
            "parameters": self.parameters,
            "seeds": self.seeds,
            "until": self.until or None,
            "devices": seen("device"),
            "paths": seen("path"),
            "versions": {name: seen(name) for name in ("iwlab", "torch", "transformers")},
            "prompt_digest": joint_digest([digest for digest, _facts in shards]),
            "tokens": sum(facts["tokens"] for _digest, facts in shards),
            "unknown_tokens": sum(facts["unknown_tokens"] for _digest, facts in shards),
        }
        return record | self.kind.provenance(self)


def can_score() -> bool:
    """Whether the site has workers of any kind. A small server has neither torch nor a broker."""
    return bool(settings.CELERY_BROKER_URL or find_spec("torch"))


def first_state() -> str:
    return Run.State.WAITING if can_score() else Run.State.AWAY


class Worker(models.Model):
    """A living process that scores shards."""

    id = models.UUIDField(primary_key=True)
    host = models.CharField(_("host"), max_length=255)
    pid = models.PositiveIntegerField(_("process"))
    device = models.TextField(_("device"), blank=True)
    seen_at = models.DateTimeField(_("last seen"))

    class Meta:
        verbose_name = _("worker")
        verbose_name_plural = _("workers")

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"


class Shard(models.Model):
    """The items at the places `first` to `last` of a run's order, under all its seeds.

    A run begins as one shard. Each worker cuts off as much as it can score in half a minute.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="shards")
    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, related_name="shards", db_index=False)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Items a second, as its worker managed in the shard before.
    speed = models.FloatField(null=True)
    finished_at = models.DateTimeField(null=True)
    digest = models.CharField(max_length=64, blank=True)
    facts = models.JSONField(null=True)
    result = models.BinaryField(null=True)
    journal = models.JSONField(null=True, help_text="An API's replies so far, until the shard is finished.")

    class Meta:
        # Workers ask twice a second, and must not walk through all that was ever finished.
        indexes = [
            models.Index(fields=["run", "first"], condition=Q(finished_at=None), name="unfinished_shards"),
            models.Index(fields=["worker"], condition=Q(worker__isnull=False), name="held_shards"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["run", "first"], name="shard_once"),
            models.CheckConstraint(condition=Q(first__lte=F("last")), name="shard_has_items"),
        ]

    def __str__(self) -> str:
        return f"Items {self.first} to {self.last}"

    @property
    def size(self) -> int:
        return self.last - self.first + 1


class Site(models.Model):
    """One row, from which a GPU host learns which version the site runs."""

    version = models.CharField(max_length=50)

    def __str__(self) -> str:
        return self.version
