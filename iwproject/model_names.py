"""Which language models a researcher may name in a form or through the API."""

import os
import re
from pathlib import Path

from django import forms
from django.conf import settings
from django.utils.translation import gettext

_HUB_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}(@\w[\w./-]{0,95})?", re.ASCII)
_API_MODEL = re.compile(r"api:\w(?!.*//)[\w.:/@+-]{0,199}", re.ASCII)


def is_hub_id(model: str) -> bool:
    """Whether this has the form of a Hugging Face id, with or without @REVISION."""
    return bool(_HUB_ID.fullmatch(model)) and ".." not in model


def is_api_model(model: str) -> bool:
    """Whether this is `api:` and the name that a model has on the administrator's server."""
    return bool(_API_MODEL.fullmatch(model))


def holds_model(folder: Path) -> bool:
    return os.path.isfile(folder / "config.json")  # noqa: PTH113  Path.is_file raises on a name that is too long.


def allowed_model(name: str) -> str:
    """A Hugging Face id as it is, or the path of a folder under MODELS_DIR. A form may name no other folder."""
    folder = settings.MODELS_DIR / name
    inside = folder.is_relative_to(settings.MODELS_DIR) and ".." not in Path(name).parts
    if inside and holds_model(folder):
        return str(folder)
    if is_hub_id(name) and not Path(name).exists():
        return name
    raise forms.ValidationError(
        gettext("Give a Hugging Face id such as openai-community/gpt2, or the name of a model's folder in %(folder)s."),
        params={"folder": settings.MODELS_DIR},
    )
