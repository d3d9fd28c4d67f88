"""The list in which researchers read coded answers and settle the coders' disagreements."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from humanstudy import access, jobs
from humanstudy.access import READERS
from humanstudy.admin import tabs
from humanstudy.admin.tabs import for_roles
from humanstudy.coding import account, coders, final
from humanstudy.coding.final import Status
from humanstudy.models import Decision, Study
from humanstudy.science import distinct
from iwproject.dashboard import given_number

ROWS_PER_PAGE = 50


@for_roles(*READERS)
def review(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        _save(request, study)
        return redirect(request.get_full_path())
    job = jobs.collect_answers(study)
    answers = final.with_status(account.given(study))
    status = request.GET.get("show", "")
    if rule := given_number(request.GET, "rule"):
        status = Status.RULE
        answers = answers.filter(rule=rule - 1)
    if status in Status.values:
        answers = answers.filter(status=status)
    query = request.GET.get("q", "").replace("\0", "")
    if query:
        answers = answers.filter(text__contains=distinct.coded_text(query, study.stimuli.language_rules))

    # A researcher who also codes must not learn the others' choices before making their own.
    own = study.coders.filter(user=request.user.pk).first()
    hidden = 0
    if own and access.roles_of(request.user, study).intersection(access.CODERS):
        withheld = coders.waiting(own).filter(decisions__isnull=False).values("pk")
        hidden = answers.filter(pk__in=withheld).count()
        answers = answers.exclude(pk__in=withheld)

    decisions = Prefetch("decisions", Decision.objects.select_related("coder").order_by("coder"))
    listed = answers.select_related("item").prefetch_related(decisions).order_by("key")
    shown = Paginator(listed, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"shown": shown, "rows": _rows(study, list(shown)), "hidden": hidden, "statuses": Status.choices}
    return tabs.page(request, study, "coding", "coding_review", job=job, show=status, **context)


def _rows(study: Study, answers: list[Any]) -> list[dict[str, Any]]:
    rules = final.StudyRules(study)
    sentences = coders.sentences(answers)
    return [
        {
            "answer": answer,
            "sentence": sentences[answer.item_id],
            "status": Status(answer.status).label,
            "by_rule": rules.category(answer.item.number, answer.text),
        }
        for answer in answers
    ]


def _save(request: HttpRequest, study: Study) -> None:
    """Only the rows that were changed on the page are stored, so two researchers can work at once."""
    access.require(request.user, study, coders.resolve.roles)
    sent = {name: value for name, value in request.POST.dict().items() if "\0" not in name + value}
    seen = {name.removeprefix("seen-"): value for name, value in sent.items() if name.startswith("seen-")}
    chosen = {key: sent.get(f"category-{key}", was) for key, was in seen.items()}
    changed = {key: category for key, category in chosen.items() if category != seen[key]}
    left_alone = coders.resolve(request.user, study, changed, seen)
    messages.success(request, _("Answers saved: {count}.").format(count=len(changed) - left_alone))
    if left_alone:
        told = _("Answers not saved, because they were settled or erased meanwhile: {count}.")
        messages.warning(request, told.format(count=left_alone))
