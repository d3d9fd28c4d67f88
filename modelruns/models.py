"""A model's run over a stimulus set, the shards it is scored in, and the workers that score them."""

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from iwproject.errors import Refusal
from modelruns.science.predictions import DEFAULT_SAMPLES, UNRESOLVED, UNTRAINED, joint_digest
from modelruns.science.stopping import Stage, in_turn
from stimuli.models import StimulusSet
from stimuli.science.design import WINDOW_ONLY

MODEL_LENGTH = 500


def prompts_per_item(stimuli: StimulusSet, seeds: int) -> int:
    """`normal` and `window-only` are the same under every seed, and count once."""
    design = stimuli.design
    return 1 + len(design.windows) * sum(1 if name == WINDOW_ONLY else seeds for name in design.conditions)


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

    # The first worker to load the model settles these three, and every other obeys.
    precision = models.CharField(_("precision"), max_length=10, blank=True)
    revision = models.CharField(_("revision"), max_length=64, blank=True)
    parameters = models.BigIntegerField(_("parameters"), null=True)

    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING, db_index=True)
    error = models.TextField(blank=True)
    # The error as a template and its values, to be told in the reader's language.
    refusal = models.JSONField(null=True)
    items = models.PositiveIntegerField(_("items"), default=0)
    items_done = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        verbose_name = _("model run")
        verbose_name_plural = _("model runs")
        constraints = [
            models.UniqueConstraint(
                fields=["stimuli", "model", "stamp", "untrained", "seeds", "samples", "asked_precision", "until"],
                condition=Q(words__isnull=True),
                name="run_once",
            ),
            models.CheckConstraint(condition=Q(items_done__lte=F("items")), name="no_item_scored_twice"),
        ]

    def __str__(self) -> str:
        return f"{self.source} · {self.stimuli}" + (f" ({_('scores for answers')})" if self.words else "")

    def get_absolute_url(self) -> str:
        return reverse("admin:modelruns_run_change", args=[self.pk])

    @property
    def source(self) -> str:
        return self.model + UNTRAINED * self.untrained

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def prompts_per_item(self) -> int:
        """With a margin, at most."""
        return prompts_per_item(self.stimuli, self.seeds)

    @property
    def expected_items(self) -> int:
        """With a margin, `items` are only those planned so far."""
        return Stage(*self.stage).expected if self.stage and self.state != self.State.DONE else self.items

    @cached_property
    def order(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers and distances of all the set's items, as they are scored. Shards count places in this."""
        numbers, distances = np.array(list(self.stimuli.items.values_list("number", "distance"))).T
        order = in_turn(distances) if self.in_turn else slice(None)
        return numbers[order], distances[order]

    def told_error(self, translate: Callable[[str], str]) -> str:
        return Refusal(self.refusal[0], **self.refusal[1]).told(translate) if self.refusal else self.error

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
        if self.stimuli.for_people:
            record |= {"samples": self.samples} if self.stimuli.is_sampled else {"unresolved": UNRESOLVED}
        return record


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
