"""An action is one function, which takes who is acting and writes the log. Pages, the API and commands all call it."""

from types import SimpleNamespace
from typing import Any

from django.db.models import Model

from iwproject.models import LogLine

# A researcher's account, or `SHELL`.
Actor = Any
# Whoever runs a command can read the database anyway, and so has every role.
SHELL = SimpleNamespace(pk=None, username=LogLine.COMMAND, is_active=True, is_staff=True, is_superuser=True)


def log(actor: Actor, subject: Model, template: str, /, **values: object) -> None:
    """Record who changed or exported what, without personal data. A list in `values` holds words to translate."""
    LogLine.objects.create(
        user_id=actor.pk,
        kind=str(subject._meta.model_name),
        subject_id=subject.pk,
        subject=str(subject)[:200],
        template=template,
        values=values,
    )
