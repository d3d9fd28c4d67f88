"""The study pages of the dashboard."""

from django.contrib import admin

from humanstudy.models import Study
from iwproject.dashboard import ReadOnlyAdmin


@admin.register(Study)
class StudyAdmin(ReadOnlyAdmin):
    fields = list_display = ["name", "state"]
