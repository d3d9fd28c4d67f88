"""Who works on a study, and what they did."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from humanstudy import access
from humanstudy.access import MEMBERS
from humanstudy.admin import tabs
from humanstudy.admin.forms import MemberForm
from humanstudy.admin.tabs import ROWS_PER_PAGE, for_roles
from humanstudy.models import Study
from iwproject.dashboard import given_number
from iwproject.models import LogLine


@for_roles(*MEMBERS)
def team(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        access.require(request.user, study, access.grant.roles)
    form = MemberForm(request.POST or None)
    if "remove" in request.POST:
        member = get_object_or_404(study.members, pk=given_number(request.POST, "remove"))
        access.revoke(request.user, member)
        is_still_member = bool(access.roles_of(request.user, study))
        return redirect(request.path if is_still_member else "admin:index")
    if form.is_valid():
        access.grant(request.user, study, **form.cleaned_data)
        return redirect(request.path)
    log_lines = LogLine.objects.filter(kind="study", subject_id=study.pk).select_related("user")
    return tabs.page(
        request,
        study,
        "team",
        "team",
        form=form,
        members=study.members.select_related("user").order_by("user__username", "role"),
        shown=Paginator(log_lines, ROWS_PER_PAGE).get_page(request.GET.get("page")),
    )
