"""A throwaway site for a benchmark that goes through iwlab's commands."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command

DATA = Path(__file__).parents[2] / "shared/data"


@contextmanager
def site(folder: str | None = None) -> Iterator[Path]:
    """Yield a folder for scratch files. With a data `folder`, the site is kept there and can be used again."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"IWLAB_DATA_DIR": folder or scratch, "DJANGO_SETTINGS_MODULE": "iwproject.settings"}
        os.environ |= {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        django.setup()
        call_command("migrate", verbosity=0)
        yield Path(scratch)
