"""Whether the site can do its work, for a monitor to ask."""

import shutil

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from iwproject import locks
from iwproject.models import Job

LEAST_FREE_BYTES = 100 * 2**20


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """503 when answers are at risk. Without `jobs` people can still take part, so that is only reported."""
    vital = {"database": _database_answers(), "disk": shutil.disk_usage(settings.DATA_DIR).free >= LEAST_FREE_BYTES}
    return JsonResponse(vital | {"jobs": locks.is_held("jobs")}, status=200 if all(vital.values()) else 503)


def _database_answers() -> bool:
    try:
        Job.objects.exists()
    except DatabaseError:
        return False
    return True
