"""What keeps runs moving, whatever has died: the site does it every few seconds, and so does `run_model --wait`."""

from importlib import import_module

from django.conf import settings

from iwproject import __version__
from modelruns import shards, workers
from modelruns.models import Site


def tend() -> None:
    if not Site.objects.filter(version=__version__).exists():
        Site.objects.update_or_create(pk=1, defaults={"version": __version__})
    revive()


def revive() -> None:
    """Free the shards of dead workers, and call the living to whatever is free."""
    workers.bury_the_dead()
    if settings.CELERY_BROKER_URL and shards.free().exists():
        # Imported late: most labs have no broker, and Celery is slow to import.
        import_module("modelruns.tasks").call_workers()
