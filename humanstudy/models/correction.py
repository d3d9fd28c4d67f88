"""What a researcher decided that an answer should count as."""

import hashlib

from django.db import models
from django.utils import timezone


def digest_of(item: int | None, answer: str) -> str:
    """Stands for the item and the answer in an index, for which an answer may be too long."""
    return hashlib.sha256(f"{item or 0} {answer}".encode()).hexdigest()[:32]


class Correction(models.Model):
    """It holds what participants typed, so it stays out of copies and design files, and a withdrawal reaches it."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="corrections", db_index=False)
    item = models.PositiveIntegerField(null=True, help_text="The identity that its versions share. None: all items.")
    answer = models.TextField(help_text="In lower case and without punctuation, as answers are compared.")
    digest = models.CharField(max_length=32)
    corrected = models.TextField()
    made_by = models.CharField(max_length=150, blank=True, help_text="Empty for a spelling that 0.3.0 merged.")
    made_at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="correction_once")]

    def __str__(self) -> str:
        return f"Correction {self.pk}"
