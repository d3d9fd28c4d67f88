"""Saving and loading a design file in the dashboard."""

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from humanstudy.access import ANALYST, OWNER
from humanstudy.admin import frame
from humanstudy.models import Study
from iwproject import designs
from iwproject.dashboard import form_page, log
from iwproject.models import NAME_LENGTH


class DesignForm(forms.Form):
    file = forms.FileField(label=_("Design file"), widget=forms.FileInput(attrs={"accept": ".json"}))
    name = forms.CharField(
        label=_("Name"), max_length=NAME_LENGTH, required=False, help_text=_("Empty takes the name in the file.")
    )


@frame.for_roles(OWNER, ANALYST)
def save(request: HttpRequest, study: Study) -> HttpResponse:
    log(request, study, "Exported the design")
    return frame.download(designs.save(study), f"iwlab-design-{study.pk}.json", "application/json")


def load_upload(request: HttpRequest, file: UploadedFile, name: str = "") -> Study:
    study = designs.load(file.read(designs.MAX_BYTES + 1), name, request.user)
    log(request, study, "Created from a design file")
    return study


def load(request: HttpRequest) -> HttpResponse:
    def create(file: UploadedFile, name: str) -> HttpResponse:
        study = load_upload(request, file, name)
        messages.warning(
            request, gettext("Before you open it, make the consent text, the contact and the pay your own.")
        )
        return redirect(study)

    intro = gettext(
        "A design file comes from “Save the design” on a study's page, here or in another lab. It gives you a draft "
        "with the same settings, texts and prompts."
    )
    return form_page(request, DesignForm, create, title=gettext("Load a design"), button=gettext("Load"), intro=intro)
