"""The answers that models wrote for a study, which are corrected and coded together with its participants'.

Model runs belong to another app, so `analysis` registers the provider.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from humanstudy.models import Study


class ModelAnswer(NamedTuple):
    """A text that one model gave `times` times after the item with the number `item`."""

    source: str
    item: int
    condition: str
    window: int | None
    answer: str
    times: int


class Provider(Protocol):
    def fingerprint(self, study: Study) -> object: ...

    def answers(self, study: Study) -> Iterable[ModelAnswer]: ...

    def reply_count(self, study: Study) -> int: ...


PROVIDERS: list[Provider] = []


def given(study: Study) -> Iterator[ModelAnswer]:
    for provider in PROVIDERS:
        yield from provider.answers(study)


def by_identity(study: Study) -> Iterator[tuple[int, ModelAnswer]]:
    """Each with the identity of its item, which the item's versions share."""
    answers = list(given(study))
    identities = dict(study.stimuli.items.values_list("number", "identity")) if answers else {}
    return ((identities[one.item], one) for one in answers)


def reply_count(study: Study) -> int:
    """How many replies have to be read to find them."""
    return sum(provider.reply_count(study) for provider in PROVIDERS)


def fingerprint(study: Study) -> list[object]:
    """Changes whenever they do."""
    return [provider.fingerprint(study) for provider in PROVIDERS]
