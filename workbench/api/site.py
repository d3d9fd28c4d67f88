"""Background jobs and the log."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField

from iwproject import jobs
from workbench import activity
from workbench.api.shapes import JobSerializer
from workbench.api.views import ViewSet, schema


class LogLineSerializer(serializers.Serializer):
    time = serializers.DateTimeField()
    user = CharField(source="actor")
    kind = CharField()
    subject = CharField()
    action = CharField(source="*")


class Jobs(ViewSet):
    names = {"list": "list_jobs", "retrieve": "get_job"}

    @schema(JobSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Your jobs, the newest first."""
        return self.many(JobSerializer, jobs.visible_to(request.user))

    @schema(JobSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        return self.one(JobSerializer, get_object_or_404(jobs.visible_to(request.user), pk=pk))


class Log(ViewSet):
    names = {"list": "list_log"}

    @schema(LogLineSerializer(many=True))
    def list(self, request: Request) -> Response:
        """The log lines about your studies and about what all researchers share, the newest first."""
        return self.many(LogLineSerializer, activity.log_lines_for(request.user))
