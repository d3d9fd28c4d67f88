"""The pages on which a researcher waits for a background job."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from iwproject.dashboard import PagedAdmin, page
from iwproject.models import Job


@admin.register(Job)
class JobAdmin(PagedAdmin):
    list_display = ["title", "state", "message", "created_at"]
    list_filter = ["state"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        jobs = super().get_queryset(request)
        return jobs if request.user.is_superuser else jobs.filter(owner=request.user)

    def object_page(self, request: HttpRequest, job: Job) -> HttpResponse:
        if job.result_url:
            return redirect(job.result_url)
        return page(request, "iwproject/job.html", job.title, job=job)
