"""Where a study's people come from. Each way is a class in a file of this package."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

from iwproject import kinds
from iwproject.errors import Refusal

PLAIN_CODE = RegexValidator(r"\A[A-Za-z0-9_-]*\Z", _("Use letters and digits only."))
CODE_LENGTH = 64


class Arrival(NamedTuple):
    """What the link says about a person. A plain link says nothing."""

    recruiter_id: str = ""
    submission: str = ""
    submission_study: str = ""


class Code(NamedTuple):
    """A setting that a researcher copies from the recruiter's site."""

    label: Any
    help_text: Any = ""


class Recruiter(kinds.Kind):
    """One study's recruiter. A task of its own that moves money has a name that starts with `pay_`."""

    # In the dashboard. The templates, in `humanstudy/recruiters/`, show the study's link and a part of Payments.
    codes: dict[str, Code] = {}
    secret_label: Any = ""
    link_suffix = ""
    link_template, payments_template = "pasted", ""
    buttons: dict[str, Callable[..., Any]] = {}

    # Whether people come with an id, and whether it is the same in other studies.
    gives_ids = ids_last = True
    usually_pays, pays_itself, currency = True, False, ""

    # For participants; their catalogue translates these.
    without_fee = "Taking part is unpaid."
    way_back = way_on = way_to_ask = part_comes = ""

    def __init__(self, study: Any) -> None:
        self.study = study

    def code(self, name: str) -> str:
        return self.study.recruiter_codes.get(name, "") if name in self.codes else ""

    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        """Who the study's link says has come; None if it is incomplete."""
        return None

    def exit_url(self, occasion: str) -> str:
        """Where people go back to after `completion`, `no_consent` or `screen_out`; "" if there is no such place."""
        return ""

    def checked_secret(self, pasted: str) -> str:
        raise Refusal("This way of recruiting takes no credential.")

    def check_ready(self) -> None:
        """Refuse to open the study while something is missing."""

    def warnings(self) -> list[str]:
        return []

    def troubles(self) -> list[str]:
        """What went wrong at the recruiter's, for as long as it is so."""
        return []

    def status_of(self, person: Any) -> str:
        return ""

    def finished(self, person: Any) -> None:
        """In the transaction that stores their last answer."""

    @classmethod
    def tend(cls) -> None:
        """Called every few seconds, for all its studies."""


def given_id(query: Mapping[str, str], name: str) -> str:
    """A placeholder that was never filled in is no id."""
    return value if re.fullmatch(r"[a-z0-9]{1,64}", value := query.get(name, "").strip().lower()) else ""


@cache
def by_name() -> dict[str, type[Recruiter]]:
    """Found at first use, since their modules import the tables."""
    return kinds.find(Recruiter)


def choices() -> dict[str, str]:
    return {name: kind.label for name, kind in by_name().items()}


def codes() -> dict[str, Code]:
    return {name: code for kind in by_name().values() for name, code in kind.codes.items()}
