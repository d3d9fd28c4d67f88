"""Background jobs and the log."""

from typing import Any

from django.contrib import admin
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import CharField

from iwproject import history
from iwproject.api.routing import route
from iwproject.api.shapes import JobSerializer
from iwproject.models import Job


class EntrySerializer(serializers.Serializer):
    time = serializers.DateTimeField(source="action_time")
    user = CharField()
    kind = CharField(source="content_type.model")
    subject = CharField(source="object_repr")
    action = CharField(source="get_change_message")


@route("GET jobs/", JobSerializer(many=True))
def list_jobs(request: Request) -> Any:
    """Yours, the newest first."""
    return admin.site.get_model_admin(Job).get_queryset(request)


@route("GET jobs/<int:pk>/", JobSerializer)
def get_job(request: Request, pk: int) -> Job:
    return get_object_or_404(list_jobs(request), pk=pk)


@route("GET log/", EntrySerializer(many=True))
def list_log(request: Request) -> Any:
    """About your studies and what all researchers share, the newest first."""
    return history.entries_for(request.user)
