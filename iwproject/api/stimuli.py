"""Corpora and stimulus sets, which all researchers share."""

from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import Count, Model
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField, ListField

from iwproject import jobs
from iwproject.api.routing import JOB, route
from iwproject.api.shapes import Name, number
from iwproject.dashboard import log
from iwproject.designs import lengths
from iwproject.models import Job
from stimuli import labels, sets, uploads
from stimuli.forms import FilesField
from stimuli.models import Corpus, Item, StimulusSet
from stimuli.science.design import DAMAGED, PRESETS


class CorpusSerializer(serializers.ModelSerializer):
    articles = number(source="size")

    class Meta:
        model = Corpus
        fields = ["id", "name", "language", "articles", "filters", "dropped", "unread", "digest", "created_at"]


class NewCorpus(Name):
    files = ListField(child=serializers.FileField(), allow_empty=False)
    language = ChoiceField(list(labels.LANGUAGES))
    text_column = CharField(default="", allow_blank=True)
    min_length = number(0, required=False)
    keep_other_scripts = BooleanField(required=False)
    marked = BooleanField(required=False, help_text="Each text has one | just after its boundary.")

    def validate_files(self, files: list[Any]) -> list[Any]:
        return FilesField().clean(files)


class StimuliSerializer(serializers.ModelSerializer):
    class Meta:
        model = StimulusSet
        fields = ["id", "name", "corpus", "language", "preset", "settings", "for_people", "digest", "created_at"]


class NewStimuli(Name):
    """What is left out is as in the preset."""

    corpus = number()
    preset = ChoiceField(list(PRESETS))
    items = number(required=False, help_text="For each distance.")
    distances = lengths(required=False)
    windows = lengths(required=False)
    conditions = ListField(child=ChoiceField(DAMAGED), required=False)
    manipulation = ChoiceField(list(labels.MANIPULATIONS), required=False)
    boundary = ChoiceField(list(labels.BOUNDARIES), required=False)
    conjunctions = ListField(child=CharField(), required=False)
    span = number(required=False)
    start_at_sentence = BooleanField(required=False)
    seed = number(0, required=False)


class ItemSerializer(serializers.ModelSerializer):
    article = CharField(source="article.title")
    credit = CharField(source="article.credit")

    class Meta:
        model = Item
        fields = ["number", "distance", "words", "target", "domain", "article", "credit"]


class PromptSerializer(serializers.Serializer):
    condition = CharField()
    window = number(allow_null=True)
    text = CharField()


class Strike(serializers.Serializer):
    numbers = ListField(child=number(), allow_empty=False, max_length=1000)


@transaction.atomic
def remove(request: Request, row: Model) -> None:
    """As the Delete button does."""
    log(request, row, "Deleted")
    admin.site.get_model_admin(type(row)).remove(row)  # type: ignore[attr-defined]


def _corpora() -> Any:
    return Corpus.objects.annotate(size=Count("articles")).order_by("pk")


@route("GET corpora/", CorpusSerializer(many=True))
def list_corpora(request: Request) -> Any:
    return _corpora()


@route("POST corpora/", JOB, takes=NewCorpus)
def import_corpus(request: Request, files: list[Any], **choices: Any) -> Job:
    Corpus.check_new_name(choices["name"])
    upload = uploads.keep(files)
    return jobs.enqueue(uploads.import_upload, _("Importing the corpus"), request.user, upload=upload, **choices)


@route("GET corpora/<int:pk>/", CorpusSerializer)
def get_corpus(request: Request, pk: int) -> Corpus:
    return get_object_or_404(_corpora(), pk=pk)


@route("DELETE corpora/<int:pk>/")
def delete_corpus(request: Request, pk: int) -> None:
    remove(request, get_corpus(request, pk))


@route("GET stimuli/", StimuliSerializer(many=True))
def list_stimuli(request: Request) -> Any:
    return StimulusSet.objects.order_by("pk")


@route("POST stimuli/", JOB, takes=NewStimuli)
def make_stimuli(request: Request, name: str, corpus: int, preset: str, **changes: Any) -> Job:
    StimulusSet.check_new_name(name)
    replace(PRESETS[preset], **changes)  # Refuses a bad design at once.
    changes |= {"name": name, "corpus": get_corpus(request, corpus).pk, "preset": preset}
    return jobs.enqueue(sets.make_in_background, _("Drawing the items"), request.user, **changes)


@route("GET stimuli/<int:pk>/", StimuliSerializer)
def get_stimuli(request: Request, pk: int) -> StimulusSet:
    return get_object_or_404(StimulusSet, pk=pk)


@route("DELETE stimuli/<int:pk>/")
def delete_stimuli(request: Request, pk: int) -> None:
    remove(request, get_stimuli(request, pk))


@route("GET stimuli/<int:pk>/items/", ItemSerializer(many=True))
def list_items(request: Request, pk: int) -> Any:
    return get_stimuli(request, pk).items.select_related("article").defer("article__text")


@route("GET stimuli/<int:pk>/items/<int:number>/prompts/", PromptSerializer(many=True))
def list_prompts(request: Request, pk: int, number: int) -> Any:
    """A grid's are those of seed 0."""
    stimuli = get_stimuli(request, pk)
    return list(sets.prompts_of(stimuli, get_object_or_404(stimuli.items, number=number)))


@route("POST stimuli/<int:pk>/strike/", JOB, takes=Strike)
def strike_items(request: Request, pk: int, numbers: list[int]) -> Job:
    """Replace unsuitable items, as long as no study or run uses the set."""
    stimuli = get_stimuli(request, pk)
    sets.check_unused(stimuli)
    log(request, stimuli, f"Struck out items {numbers}")
    articles = list(stimuli.items.filter(number__in=numbers).values_list("article", flat=True))
    return jobs.enqueue(sets.strike_in_background, _("Drawing replacements"), request.user, pk=pk, articles=articles)
