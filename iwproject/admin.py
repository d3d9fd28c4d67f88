"""The pages on which a researcher waits for a background job."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from iwproject.dashboard import ReadOnlyAdmin, page
from iwproject.models import Job


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["title", "state", "message", "created_at"]
    list_filter = ["state"]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        job = get_object_or_404(Job, pk=object_id if object_id.isdecimal() else 0)
        if job.result_url:
            return redirect(job.result_url)
        return page(request, "iwproject/job.html", job.title, job=job)
