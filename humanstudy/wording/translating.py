"""A study in a language that iwlab has no pages for: its researchers translate every sentence themselves."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from django.utils import translation
from django.utils.translation import trans_real

from humanstudy.models import Study
from iwproject.errors import Refusal

WORDING = Path(__file__).parent
MAX_LENGTH = 2_000
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd]|[%<>|]")


def is_needed(language: str) -> bool:
    return not (WORDING / language).is_dir()


@cache
def template(name: str, language: str) -> str:
    """In English, where it is still to be translated."""
    return (WORDING / ("en" if is_needed(language) else language) / f"{name}.md").read_text(encoding="utf-8").strip()


def lines(study: Study, name: str) -> list[str]:
    return [study.translations.get(line, line) for line in template(name, study.language).splitlines()]


@cache
def _on_pages() -> list[str]:
    """All that a shipped catalogue translates."""
    source = (WORDING.parent / "locale/de/LC_MESSAGES/django.po").read_text(encoding="utf-8")
    return re.findall(r'^msgid(?:_plural)? "(.+)"$', source, re.MULTILINE)


def sentences(study: Study) -> list[str]:
    """In English, all that its participants can see but for the study's own texts."""
    if not is_needed(study.language):
        return []
    used = [name for name, count in {"practice": study.practice, "checks": study.checks}.items() if count]
    return _on_pages() + [line for name in used for line in template(name, "en").splitlines()]


def left(study: Study) -> list[str]:
    return [sentence for sentence in sentences(study) if sentence not in study.translations]


def checked(translations: Any) -> dict[str, str]:
    """Django puts a translation into a page as it is, so it may hold no markup."""
    known = {*_on_pages(), *template("practice", "en").splitlines(), *template("checks", "en").splitlines()}
    tidy = {}
    for english, own in translations.items() if isinstance(translations, dict) else [("", None)]:
        if english not in known or not isinstance(own, str) or len(own) > MAX_LENGTH:
            raise Refusal("“{text}” is no sentence to translate, or its translation is too long.", text=english[:80])
        own = " | ".join(" ".join(part.split()) for part in own.replace('"', "”").replace("\0", "").split("|"))
        if own and sorted(_PLACEHOLDER.findall(own)) != sorted(_PLACEHOLDER.findall(english)):
            raise Refusal(
                "The translation of “{text}” must keep its placeholders and any |, and add no <, > or percent sign.",
                text=english,
            )
        if "|" in own and not 0 < len(own.partition("|")[2].strip()) <= 20:
            raise Refusal("In “{text}”, the | is followed by the word to type, of up to 20 letters.", text=english)
        if own:
            tidy[english] = own
    return tidy


class _Own:
    """Django's own translation for the language, with the study's sentences before it."""

    def __init__(self, study: Study) -> None:
        self.own, self.django = study.translations, trans_real.translation(study.locale)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.django, name)

    def gettext(self, sentence: str) -> str:
        return self.own.get(sentence) or self.django.gettext(sentence)

    def ngettext(self, one: str, several: str, count: int) -> str:
        return self.own.get(one if count == 1 else several) or self.django.ngettext(one, several, count)


@contextmanager
def spoken(study: Study) -> Iterator[None]:
    """Make the study's language the active one."""
    with translation.override(study.locale):
        if study.translations:
            trans_real._active.value = _Own(study)  # type: ignore[attr-defined]
        yield
