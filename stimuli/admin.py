"""Dashboard pages for corpora and stimulus sets."""

import json
from functools import partial
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from iwproject.dashboard import PagedAdmin, form_page, given_numbers, page
from iwproject.errors import Refusal
from stimuli import jobs, labels, uploads
from stimuli.boundaries import BOUNDARIES
from stimuli.corpora import storage
from stimuli.forms import ImportForm, ItemsForm, SheetForm, StimuliForm, UploadForm
from stimuli.items import sets
from stimuli.items.contents import Contents
from stimuli.models import Corpus, StimulusSet
from stimuli.science.design import format_lengths

ITEMS_A_PAGE = 50


def _preview_page(
    request: HttpRequest, form: Any, start: Any, template: str, shown: dict[str, Any], can_import: bool = True
) -> HttpResponse:
    button = _("Import") if can_import else _("Preview again")
    options = {"title": _("Preview"), "button": button, "initial": shown["choices"], "is_preview": can_import}
    return form_page(request, form, start, template=template, shown=shown, **options)


@admin.register(Corpus)
class CorpusAdmin(PagedAdmin):
    list_display = ["name", "language", "articles", "created_at"]
    remove = staticmethod(storage.delete_corpus)
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Corpus]:
        return super().get_queryset(request).annotate(size=Count("articles"))

    @admin.display(description=gettext_lazy("articles"), ordering="size")
    def articles(self, corpus: Any) -> int:
        return corpus.size

    def get_urls(self) -> list[URLPattern]:
        preview = self.admin_site.admin_view(self.preview_page)
        return [path("upload/<slug:upload>/", preview, name="stimuli_corpus_preview"), *super().get_urls()]

    def add_page(self, request: HttpRequest) -> HttpResponse:
        def upload(files: list[Any], language: str) -> HttpResponse:
            return redirect(jobs.preview.enqueue(request.user, upload=uploads.keep(files), language=language))

        intro = _("A corpus is the articles that items are drawn from. You see a preview before anything is imported.")
        return form_page(request, UploadForm, upload, title=_("Add a corpus"), button=_("Preview"), intro=intro)

    def preview_page(self, request: HttpRequest, upload: str) -> HttpResponse:
        shown = uploads.preview(upload)

        def start(**choices: Any) -> HttpResponse:
            begin = jobs.preview.enqueue if "again" in request.POST else jobs.import_upload
            return redirect(begin(request.user, upload=upload, **choices))

        return _preview_page(request, partial(ImportForm, shown), start, "stimuli/preview.html", shown)

    def object_page(self, request: HttpRequest, corpus: Any) -> HttpResponse:
        domains = corpus.articles.values_list("domain").annotate(Count("pk")).order_by("domain")
        shown = {"domains": domains, "dropped": storage.dropped(corpus), "warning": storage.language_warning(corpus)}
        return page(request, "stimuli/corpus.html", corpus.name, corpus=corpus, **shown)


@admin.register(StimulusSet)
class StimulusSetAdmin(PagedAdmin):
    list_display = ["name", "preset", "language", "corpus", "for_people", "created_at"]
    remove = staticmethod(sets.delete_stimuli)
    search_fields = ["name"]

    def get_urls(self) -> list[URLPattern]:
        item = self.admin_site.admin_view(self.item_page)
        own = path("own/", self.admin_site.admin_view(self.own_page), name="stimuli_own")
        preview = path("own/<slug:upload>/", self.admin_site.admin_view(self.preview_page), name="stimuli_own_preview")
        return [path("<int:pk>/item/<int:number>/", item, name="stimuli_item"), own, preview, *super().get_urls()]

    def own_page(self, request: HttpRequest) -> HttpResponse:
        def start(**fields: Any) -> HttpResponse:
            return redirect(jobs.preview_items.enqueue(request.user, **jobs.kept_items(**fields)))

        intro = _("Upload your sheet as it is. You see a preview before anything is stored.")
        return form_page(request, ItemsForm, start, title=_("Import your own items"), button=_("Preview"), intro=intro)

    def preview_page(self, request: HttpRequest, upload: str) -> HttpResponse:
        shown = uploads.preview(upload)
        can_import = not shown.get("problem") and not shown.get("faults")

        def start(**fields: Any) -> HttpResponse:
            # Only what was previewed is imported. The preview holds its choices as JSON.
            choices = json.loads(json.dumps(jobs.kept_items(**fields)))
            wants_import = can_import and "again" not in request.POST
            if wants_import and choices == shown["choices"] | {"name": choices["name"]}:
                return redirect(jobs.import_items.enqueue(request.user, upload=upload, **choices))
            return redirect(
                jobs.preview_items.enqueue(request.user, upload=upload, was_changed=wants_import, **choices)
            )

        return _preview_page(request, partial(SheetForm, shown), start, "stimuli/own_preview.html", shown, can_import)

    def add_page(self, request: HttpRequest) -> HttpResponse:
        if not Corpus.objects.exists():
            self.message_user(request, _("Stimuli are drawn from a corpus, so add one first."), "warning")
            return redirect("admin:stimuli_corpus_add")

        def start(**fields: Any) -> HttpResponse:
            given = {field: value for field, value in fields.items() if value not in (None, "", [])}
            return redirect(jobs.make_stimuli(request.user, **given))

        intro = _("An item is a stretch of an article that stops a set number of words into a sentence.")
        return form_page(request, StimuliForm, start, title=_("Make stimuli"), button=_("Draw the items"), intro=intro)

    def object_page(self, request: HttpRequest, stimuli: Any) -> HttpResponse:
        if request.method == "POST":
            if not (articles := given_numbers(request.POST, "strike")):
                raise Refusal("Tick the items to strike out first.")
            return redirect(jobs.strike(request.user, stimuli, article__in=articles))
        design, query = stimuli.design, request.GET.get("q", "").strip()
        items = stimuli.items.select_related("article").defer("article__text")
        matches = sets.search(stimuli, query) if query else {}
        if query:
            items = [item for item in items if item.number in matches]
        shown = Paginator(items, ITEMS_A_PAGE).get_page(request.GET.get("page"))
        rows = []
        for item in shown:
            span = item.span(stimuli.language)
            sentence = span.window(item.distance) if item.distance else ""
            rows.append((item, span.text.removesuffix(sentence), sentence, matches.get(item.number)))
        contents = Contents(stimuli.items.only("stimuli", "identity", "levels", "kind", "lists", "passage"))
        settings = {
            _("Language"): stimuli.get_language_display(),
            _("Items"): stimuli.item_count(),
            **contents.counts(),
            _("Distances"): any(design.distances) and f"d = {format_lengths(design.distances)}",
            _("Windows"): design.windows and f"w = {format_lengths(design.windows)}",
            _("Span"): design.is_drawn and design.span,
        }
        return page(
            request,
            "stimuli/set.html",
            stimuli.name,
            stimuli=stimuli,
            settings={name: value for name, value in settings.items() if value},
            factors=contents.factors(),
            has_boundary=any(design.distances),
            boundary=_(BOUNDARIES[design.boundary].label),
            manipulation=labels.MANIPULATIONS.get(design.manipulation),
            shortfall=sets.shortfall(stimuli),
            frozen=stimuli.is_used,
            may_strike=design.is_drawn and not stimuli.is_used,
            shown=shown,
            rows=rows,
            query=query,
        )

    def item_page(self, request: HttpRequest, pk: int, number: int) -> HttpResponse:
        stimuli = get_object_or_404(StimulusSet, pk=pk)
        item = get_object_or_404(stimuli.items, number=number)
        prompts = [
            prompt
            for prompt in sets.prompts_of(stimuli, item)
            if not prompt.window or request.GET.get("window", str(prompt.window)) == str(prompt.window)
        ]
        title = _("Item {number}").format(number=item.title)
        has_next = stimuli.items.filter(number=number + 1).exists()
        return page(request, "stimuli/item.html", title, stimuli=stimuli, item=item, prompts=prompts, has_next=has_next)
