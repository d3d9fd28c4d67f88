"""Who works on a study, and what they did."""

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from humanstudy import access
from humanstudy.access import OWNER
from humanstudy.admin import frame
from humanstudy.admin.forms import MemberForm
from humanstudy.admin.frame import for_roles
from humanstudy.admin.people import A_PAGE
from humanstudy.models import Study
from iwproject.dashboard import given_number, log


@for_roles()
def team(request: HttpRequest, study: Study) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if request.method == "POST":
        frame.require(request, study, OWNER)
        if "remove" in request.POST:
            member = get_object_or_404(study.members, pk=given_number(request.POST, "remove"))
            access.revoke(member)
            log(request, study, f"Took the role {member.role} from {member.user}")
            return redirect(request.path if access.roles_of(request.user, study) else "admin:index")
        if form.is_valid():
            access.grant(study, **form.cleaned_data)
            log(request, study, "Gave the role {role} to {user}".format(**form.cleaned_data))
            return redirect(request.path)
    entries = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(Study), object_id=str(study.pk))
    return frame.page(
        request,
        study,
        "team",
        "team",
        form=form,
        members=study.members.select_related("user").order_by("user__username", "role"),
        shown=Paginator(entries.select_related("user").order_by("-pk"), A_PAGE).get_page(request.GET.get("page")),
    )
