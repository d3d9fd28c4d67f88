"""Whether the site can do its work, for a monitor to ask."""

import errno
import shutil
import sys

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from iwproject.models import Job
from iwproject.serving import links
from iwproject.storage import locks

LEAST_FREE_BYTES = 100 * 2**20
DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """503 when answers are at risk. Without `jobs` people can still take part, so that is only reported."""
    free_bytes = shutil.disk_usage(settings.DATA_DIR).free
    vital = {"database": _database_answers(), "disk": free_bytes >= LEAST_FREE_BYTES}
    status = 200 if all(vital.values()) else 503
    return JsonResponse(vital | {"jobs": locks.is_held("jobs")}, status=status, headers={"Site": links.site_mark()})


def _database_answers() -> bool:
    try:
        Job.objects.exists()
    except DatabaseError:
        return False
    return True


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this for whatever a view or a middleware has raised. Nothing here may need the database."""
    error = sys.exception()
    is_database_fault = isinstance(error, OperationalError | InterfaceError)
    is_disk_fault = getattr(error, "errno", None) in DISK_FAULTS
    if not is_database_fault and not is_disk_fault:
        return defaults.server_error(request)
    message = gettext("The database or the disk cannot be used just now. Nothing was lost; try again in a moment.")
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=503, headers={"Retry-After": "5"})
    return HttpResponse(message, "text/plain; charset=utf-8", 503, headers={"Retry-After": "5"})
