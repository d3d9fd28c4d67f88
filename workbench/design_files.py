"""A study's whole design as one JSON file, from which another lab repeats it with the very same prompts."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from itertools import product
from typing import IO, Any

from django.db import transaction
from django.db.models import Prefetch, Sum
from django.db.models.functions import Length
from rest_framework import serializers
from rest_framework.serializers import CharField, ChoiceField, IntegerField, ListField, Serializer

from analysis.figures.names import public_name
from humanstudy import studies
from humanstudy.access import READERS, action
from humanstudy.models import Study
from iwproject import __version__
from iwproject.actions import Actor, log
from iwproject.errors import Refusal, noop
from iwproject.files import archives
from iwproject.model_names import allowed_model
from iwproject.models import NAME_LENGTH
from iwproject.storage import staging
from stimuli.corpora import storage
from stimuli.items import sets
from stimuli.languages import LANGUAGES
from stimuli.models import Article, Corpus, Item, Prompt, StimulusSet, WordPool
from stimuli.science.articles import Filters
from stimuli.science.design import DAMAGED, MAX_SPAN, NORMAL, PRESETS, Design

FORMAT, VERSION = "iwlab design", 2
# Format 1 has no statistic, and its studies test the step.
READABLE_VERSIONS = (1, VERSION)
# The server takes uploads of 250 MB. Each word of an item is a value, and so is each field of a prompt.
MAX_BYTES, MAX_VALUES = 200 * 2**20, 10_000_000
# Whom participants write to is the business of the lab that runs the study.
SETTINGS = [name for name in studies.SETTINGS if name != "contact"]
OPTIONAL = ("shows_normal", "translations", *studies.QUESTION)
RARE = ("label", "version", "columns")
ITEM = (*RARE, "number", "key", "distance", "words", "marker", "target", "domain")


def lengths(least: int = 1, **options: Any) -> ListField:
    return ListField(child=IntegerField(min_value=least, max_value=MAX_SPAN), max_length=MAX_SPAN, **options)


def _verbatim(**options: Any) -> CharField:
    return CharField(trim_whitespace=False, **options)


class Settings(serializers.ModelSerializer):
    """Money is in hundredths of the currency."""

    distances = lengths(0)
    windows = lengths()
    conditions = ListField(child=ChoiceField(DAMAGED))

    class Meta:
        model = Study
        fields = SETTINGS
        extra_kwargs: dict[str, Any] = {name: {"required": name not in OPTIONAL} for name in SETTINGS}

    def validate_reference(self, name: str) -> str:
        return name and allowed_model(name)


class _Design(Serializer):
    distances = lengths(0)
    windows = lengths()
    conditions = ListField(child=ChoiceField(DAMAGED))
    items = IntegerField()
    span = IntegerField()
    for_people = ChoiceField([True])
    start_at_sentence = serializers.BooleanField()
    boundary = CharField()
    conjunctions = ListField(child=CharField())
    manipulation = CharField(allow_blank=True)
    seed = IntegerField()
    struck = ListField(child=CharField())
    versions = ListField(child=CharField(allow_blank=True), required=False)
    mark = CharField(required=False)


class _Article(Serializer):
    digest = CharField(max_length=64)
    title = CharField(allow_blank=True)
    credit = CharField(allow_blank=True)


class _Prompt(Serializer):
    condition = CharField()
    window = IntegerField(allow_null=True)
    text = _verbatim()


class _Item(Serializer):
    number = IntegerField()
    key = CharField(max_length=32)
    distance = IntegerField()
    words = ListField(child=_verbatim())
    marker = _verbatim(allow_blank=True)
    target = CharField(allow_blank=True)
    label = CharField(max_length=100, required=False)  # type: ignore[assignment]
    version = CharField(max_length=100, required=False)
    columns = serializers.DictField(required=False)
    domain = CharField(allow_blank=True)
    article = _Article()
    prompts = _Prompt(many=True)

    def to_representation(self, item: Item) -> dict[str, Any]:
        return {name: value for name, value in super().to_representation(item).items() if value or name not in RARE}


class _Stimuli(Serializer):
    language = ChoiceField(list(LANGUAGES))
    preset = ChoiceField([*PRESETS, "own"])
    digest = CharField(max_length=64)
    corpus_digest = CharField(max_length=64)
    design = _Design()
    items = _Item(many=True, allow_empty=False)


class _File(Serializer):
    name = CharField(max_length=NAME_LENGTH)
    settings = Settings()
    stimuli = _Stimuli()
    checksum = CharField()


@action(*READERS, locks=False)
def save(actor: Actor, study: Study) -> bytes:
    """Return the design file. A design that could not be loaded again is refused."""
    prompts = Prompt.objects.filter(item__stimuli=study.stimuli)
    if prompts.aggregate(characters=Sum(Length("text"), default=0))["characters"] > MAX_BYTES:
        raise _too_large()
    stimuli = _described(study.stimuli)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "iwlab": __version__,
        "name": study.name,
        "settings": {name: getattr(study, name) for name in SETTINGS} | {"reference": public_name(study.reference)},
        "checksum": _checksum(stimuli),
        "stimuli": stimuli,
    }
    data = json.dumps(content, ensure_ascii=False, indent=1).encode()
    _check_size(data)
    log(actor, study, "Exported the design")
    return data


def _check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES or archives.json_values(data) > MAX_VALUES:
        raise _too_large()


def _too_large() -> Refusal:
    return Refusal("A design file holds at most 200 MB and 10 million words and values; use fewer or shorter items.")


def _described(stimuli: StimulusSet) -> dict[str, Any]:
    items = stimuli.items.select_related("article").defer("article__text")
    items = items.prefetch_related(Prefetch("prompts", Prompt.objects.order_by("pk")))
    about = {"corpus_digest": stimuli.corpus.digest, "design": stimuli.settings, "items": _Item(items, many=True).data}
    return {"language": stimuli.language, "preset": stimuli.preset, "digest": stimuli.digest} | about


def _checksum(stimuli: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(stimuli, sort_keys=True).encode()).hexdigest()


def load(actor: Actor, file: IO[bytes], name: str = "") -> Study:
    """A draft study, named as in the file unless a `name` is given. A set that is here already is used again."""
    content = _read(file.read(MAX_BYTES + 1))
    name, described = name or Study.unused_name(content["name"]), content["stimuli"]
    candidates = StimulusSet.objects.filter(digest=described["digest"])
    same = next((stimuli for stimuli in candidates if _described(stimuli) == described), None)
    with nullcontext(same) if same else _stored(described) as stimuli:
        return studies.create_study(actor, name, stimuli, noop("Created from a design file"), **content["settings"])


def _read(data: bytes) -> dict[str, Any]:
    _check_size(data)
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise Refusal("This is not a design file, or only a part of one; save it again from the study's page.")
    if content.get("version") not in READABLE_VERSIONS:
        raise Refusal(
            "This design file is in a format that iwlab {ours} does not know; update iwlab.", ours=__version__
        )
    file = _File(data=content)
    if not file.is_valid():
        place, problem = next(_problems(file.errors))
        printable = "".join(filter(str.isprintable, problem[:200]))
        raise Refusal("The design file is wrong at {place}: {problem}", place=place, problem=printable)
    content = file.validated_data
    if _checksum(content["stimuli"]) != content["checksum"]:
        raise Refusal("The items in this design file were changed after it was saved; ask for the original.")
    _check_items(content["stimuli"])
    return content


def _problems(errors: Any, *place: str) -> Iterator[tuple[str, str]]:
    if isinstance(errors, str):
        yield ".".join(part for part in place[:-1] if part != "non_field_errors"), errors
        return
    for key, inner in errors.items() if isinstance(errors, dict) else enumerate(errors):
        yield from _problems(inner, *place, str(key))


def _check_items(stimuli: dict[str, Any]) -> None:
    design = Design.from_json(stimuli["design"])
    cells = Counter([(NORMAL, None), *product(design.conditions, design.windows)])
    for number, item in enumerate(stimuli["items"], 1):
        span = Item(**_columns(item)).span(stimuli["language"])
        prompts = item["prompts"]
        if not (
            item["number"] == number
            and span.distance in design.distances
            and (design.is_own or len(span.words) == design.span)
            and item.get("version", "") == (design.versions or [item.get("version", "")])[(number - 1) % design.forms]
            and Counter((prompt["condition"], prompt["window"]) for prompt in prompts) == cells
            and all(p["text"].endswith(span.window(p["window"]) if p["window"] else span.text) for p in prompts)
        ):
            raise Refusal("Item {number} of the design file does not fit its design.", number=number)


@contextmanager
def _stored(described: dict[str, Any]) -> Iterator[StimulusSet]:
    """The block runs in the transaction in which the set appears, and leaves nothing if it fails.

    Articles do not travel, so the corpus holds their titles and credits alone, and nothing can be drawn from it.
    """
    language, items = described["language"], described["items"]
    corpus = Corpus(language=language, digest=described["corpus_digest"], filters=asdict(Filters()), dropped={})
    stimuli = StimulusSet(
        corpus=corpus,
        language=language,
        preset=described["preset"],
        settings=Design.from_json(described["design"]).to_json(),
        for_people=True,
        digest=described["digest"],
    )
    with staging.unseen(corpus), staging.unseen(stimuli):
        # No prompt is made from this pool, but a model run tries its precision on texts that are.
        WordPool.objects.create(stimuli=stimuli, words=items[0]["words"])
        articles = {i["article"]["digest"]: Article(corpus=corpus, domain=i["domain"], **i["article"]) for i in items}
        storage.store(articles.values())
        sets.store(
            (
                Item(stimuli=stimuli, article=articles[item["article"]["digest"]], **_columns(item)),
                [Prompt(**prompt) for prompt in item["prompts"]],
            )
            for item in items
        )
        with transaction.atomic():
            name = f"Loaded design {described['digest'][:8]}"
            staging.reveal(corpus, Corpus.unused_name(f"{name} (credits only)"))
            staging.reveal(stimuli, StimulusSet.unused_name(name))
            yield stimuli


def _columns(item: dict[str, Any]) -> dict[str, Any]:
    return {name: item[name] for name in ITEM if name in item}
