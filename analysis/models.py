"""Computed results, which can all be computed again, and the studies whose answers a model run holds."""

from django.db import models


class Result(models.Model):
    """The latest result for a subject, with a digest of all that it was computed from."""

    subject = models.CharField(max_length=200, unique=True)
    digest = models.CharField(max_length=64)
    code = models.CharField(max_length=64)
    content = models.TextField(help_text="JSON, kept as text because PostgreSQL would reorder its keys.")

    def __str__(self) -> str:
        return self.subject


class WordSource(models.Model):
    """The run's words include answers that were given in the study."""

    run = models.ForeignKey("modelruns.Run", models.CASCADE, related_name="word_sources")
    study = models.ForeignKey("humanstudy.Study", models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "study"], name="word_source_once")]

    def __str__(self) -> str:
        return f"Answers of study {self.study_id} in run {self.run_id}"
