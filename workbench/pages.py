"""The dashboard's pages for design files and API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from humanstudy.admin import tabs
from humanstudy.models import Study
from iwproject.dashboard import form_page, page
from iwproject.models import NAME_LENGTH, Token
from workbench import design_files
from workbench.api import tokens


class DesignForm(forms.Form):
    file = forms.FileField(label=_("Design file"), widget=forms.FileInput(attrs={"accept": ".json"}))
    name = forms.CharField(
        label=_("Name"), max_length=NAME_LENGTH, required=False, help_text=_("Empty takes the name in the file.")
    )


@tabs.for_roles(*design_files.save.roles)
def save_design(request: HttpRequest, study: Study) -> HttpResponse:
    return tabs.download(design_files.save(request.user, study), f"iwlab-design-{study.pk}.json", "application/json")


def load_design(request: HttpRequest) -> HttpResponse:
    def create(file: Any, name: str) -> HttpResponse:
        study = design_files.load(request.user, file, name)
        messages.warning(
            request, gettext("Before you open it, make the consent text, the contact and the pay your own.")
        )
        return redirect(study)

    intro = gettext(
        "A design file comes from “Save the design” on a study's page, here or in another lab. It gives you a draft "
        "with the same settings, texts and prompts."
    )
    return form_page(request, DesignForm, create, title=gettext("Load a design"), button=gettext("Load"), intro=intro)


def token(request: HttpRequest) -> HttpResponse:
    if "revoke" in request.POST:
        tokens.revoke(request.user)
        return redirect(request.path)
    secret = tokens.issue(request.user) if "make" in request.POST else None
    stored = Token.objects.filter(user=request.user.pk).first()
    return page(request, "api/token.html", gettext("API token"), secret=secret, token=stored)
