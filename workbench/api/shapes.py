"""What several parts of the API take or give."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from iwproject.files import decoding
from iwproject.models import NAME_LENGTH, Job
from iwproject.serving import links
from modelruns import forms
from workbench import activity


def number(least: int = 1, **options: Any) -> serializers.IntegerField:
    """A field for a whole number that every supported database can store."""
    return serializers.IntegerField(min_value=least, max_value=2**31 - 1, **options)


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string"}]})
class ItemName(serializers.ReadOnlyField):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="As in the export: your label, or a number that its versions share.", **options)


class Problem(serializers.Serializer):
    detail = serializers.CharField()
    errors = serializers.DictField(required=False, help_text="By field.")  # type: ignore[assignment]


class Counted(serializers.Serializer):
    count = serializers.IntegerField()


class Name(serializers.Serializer):
    name = serializers.CharField(max_length=NAME_LENGTH)


class Upload(serializers.Serializer):
    file = serializers.FileField()


class SheetUpload(Upload):
    encoding = serializers.ChoiceField(
        list(decoding.OFFERED), required=False, help_text="For a CSV file. Without it, the encoding is detected."
    )


class ModelChoice(serializers.Serializer):
    model = serializers.CharField(help_text="A Hugging Face id, or the name of a folder in the site's models folder.")

    def validate_model(self, name: str) -> str:
        return forms.ModelField().clean(name)


class JobSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField(help_text="Once done, the address of what it made, if anything.")

    class Meta:
        model = Job
        fields = ["id", "url", "title", "state", "message", "result", "created_at"]

    def get_url(self, job: Job) -> str:
        return links.absolute(reverse("api:job-detail", args=[job.pk]), self.context["request"])

    def get_result(self, job: Job) -> str | None:
        address = activity.address_of_result(job, in_api=True)
        return links.absolute(address, self.context["request"]) if address else None
