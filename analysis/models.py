"""Computed results. All of it is derived, and can be computed again."""

from django.db import models


class Result(models.Model):
    """The latest result for a subject, with a digest of all that it was computed from."""

    subject = models.CharField(max_length=200, unique=True)
    digest = models.CharField(max_length=64)
    code = models.CharField(max_length=64)
    content = models.TextField(help_text="JSON, kept as text because PostgreSQL would reorder its keys.")

    def __str__(self) -> str:
        return self.subject
