"""What participants read: the templates, their placeholders, and the versions of the consent text."""

import re
from functools import lru_cache

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from humanstudy.models import Consent, Study
from humanstudy.payments import money
from humanstudy.wording.translating import every_template, is_needed, left, spoken, translate, translate_plural
from iwproject.errors import Refusal
from stimuli.languages import LANGUAGES

TEXTS = ("title", "information", "statements", "instructions", "debriefing")

# No image either: it would tell its host who is taking part.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=64)
def html(markdown: str) -> SafeString:
    return mark_safe(_MARKDOWN.render(markdown))


def answer_length(study: Study, shortest: int, longest: int) -> str:
    """Within `spoken`: a phrase such as “1 to 6 words”."""
    count = str(longest)
    if shortest < longest:
        count = translate(study, "%(least)d to %(most)d") % {"least": shortest, "most": longest}
    singular, plural = LANGUAGES[study.language].answer_length
    return translate_plural(study, singular, plural, longest) % count


def filled(study: Study, text: str) -> str:
    """`text` with the study's own values for {trials}, {length}, {minutes}, {fee}, {payment} and {contact}."""
    with spoken(study):
        values = {
            "trials": study.trials + study.checks,
            "length": answer_length(study, study.shortest, study.longest),
            "minutes": study.minutes,
            "fee": money.written(study.fee, study.currency),
            "payment": _payment(study),
            "contact": study.contact or translate(study, "the researcher who invited you"),
        }
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), text)


def _payment(study: Study) -> str:
    if not study.fee:
        return translate(study, study.recruitment.without_fee)
    fee = money.written(study.fee, study.currency)
    if study.pays_part:
        terms = "You receive %s when you finish. If you stop early, you are paid for the part you did."
        return translate(study, terms) % fee
    return translate(study, "You receive %s when you finish.") % fee


def publish_consent(study: Study) -> None:
    """Make the study's present texts the version that newcomers see. One that nobody accepted gives up its number."""
    lines = (line.strip().removeprefix("- ") for line in filled(study, study.statements).splitlines())
    text = {"information": filled(study, study.information), "statements": [line for line in lines if line]}
    latest = study.consents.order_by("version").last()
    if latest and all(getattr(latest, name) == value for name, value in text.items()):
        return
    version = latest.version + 1 if latest else 1
    if latest and not latest.participants.exists():
        version = latest.version
        latest.delete()
    study.consents.create(version=version, **text)


def current_consent(study: Study) -> Consent:
    return study.consents.latest()


def check_translated(study: Study) -> None:
    if not is_needed(study.language):
        return
    for name in (*TEXTS, "questions"):
        text, defaults = getattr(study, name), every_template(name, "en")
        english = {line for default in defaults for line in default.splitlines() if len(line) > 20}
        if text in defaults or english & set(text.splitlines()):
            label = study._meta.get_field(name).verbose_name  # type: ignore[union-attr]
            raise Refusal("“{setting}” is still in English, wholly or in part; translate it first.", setting=label)
    if count := len(left(study)):
        raise Refusal("Sentences that are still to be translated, under Translation: {count}.", count=count)
