"""The distinct answers of a study, and what coders decided about them."""

from typing import Any, Self

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from stimuli.models import Item

CATEGORY_LENGTH = 50
CODER_NAME_LENGTH = 150


class Coder(models.Model):
    """Somebody who puts answers into categories. One whose decisions came from a file may have no account."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="coders")
    name = models.CharField(max_length=CODER_NAME_LENGTH)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    share = models.PositiveSmallIntegerField(
        default=100, validators=[MaxValueValidator(100)], help_text="The percentage of answers that they are given."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="coder_name_once"),
            models.UniqueConstraint(fields=["study", "user"], name="coder_account_once"),
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, study: Any, name: str) -> Self:
        """The study's coder with this name, whatever its case, or a new one that is not saved yet."""
        coders = cls.objects.filter(study=study)
        known = next((coder for coder in coders if coder.name.casefold() == name.casefold()), None)
        return known or cls(study=study, name=name)

    @classmethod
    def of(cls, study: Any, user: Any) -> Self:
        """The coder who has this account. Decisions that were imported under its name count as theirs."""
        coder = cls.objects.filter(study=study, user=user).first() or cls.named(study, user.username)
        if coder.user_id not in (None, user.pk):
            coder = cls(study=study, name=f"{user.username[:100]} ({user.pk})")
        coder.user = user
        return coder


class DistinctAnswer(models.Model):
    """A text that was given after one version of an item, however often and by whom.

    A row stays when a correction changes its answers' text, so that undoing the correction brings its decisions back.
    """

    study = models.ForeignKey("Study", models.CASCADE, related_name="distinct_answers")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    text = models.TextField()
    key = models.CharField(max_length=20, help_text="A digest of item and text: its address, and its place in order.")
    draw = models.PositiveSmallIntegerField(help_text="From 0 to 99. It is in every share above this percentage.")
    count = models.PositiveIntegerField(default=0, help_text="How often included participants and models gave it.")
    model_count = models.PositiveIntegerField(default=0, help_text="How much of the count is the models'.")
    rule = models.PositiveSmallIntegerField(null=True, help_text="The index of the rule that codes it.")

    resolution = models.CharField(max_length=CATEGORY_LENGTH, blank=True, help_text="It outranks coders and rules.")
    resolved_by = models.CharField(max_length=CODER_NAME_LENGTH, blank=True)
    resolved_at = models.DateTimeField(null=True)

    class Meta:
        # A coder's page counts from this index alone. With the study first, SQLite would use it for slower scans too.
        indexes = [models.Index(fields=["rule", "study", "draw", "count"], name="distinct_answer_share")]
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="distinct_answer_once")]

    def __str__(self) -> str:
        return f"Distinct answer {self.key}"

    @property
    def people_count(self) -> int:
        return self.count - self.model_count


class Decision(models.Model):
    """One coder's own choice of a category."""

    class Way(models.TextChoices):
        BLIND = "blind", "on the coding page, with an account that sees nothing else"
        PAGE = "page", "on the coding page, with an account that can open other pages"
        FILE = "file", "imported from a file"

    answer = models.ForeignKey(DistinctAnswer, models.CASCADE, related_name="decisions", db_index=False)
    coder = models.ForeignKey(Coder, models.CASCADE, related_name="decisions")
    category = models.CharField(max_length=CATEGORY_LENGTH)
    way = models.CharField(max_length=5, choices=Way)
    decided_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "coder"], name="one_decision_per_coder")]

    def __str__(self) -> str:
        return f"Decision {self.pk}"
