"""How a study stands: before launch, while it runs, and in money. No function's queries grow with its size."""

import statistics
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from humanstudy.models import INCLUDED, Credential, Credit, Participant, Study, Transfer
from humanstudy.payments import ledger, money, payees
from humanstudy.wording import translating
from iwproject.serving import links


class Check(NamedTuple):
    """Something to see to before launch, and the page on which to do it, if there is one."""

    name: str
    text: str
    url: str = ""


class Fill(NamedTuple):
    list: int
    included: int
    at_work: int


class Spending(NamedTuple):
    """In hundredths. `expected` is what is paid or to be paid, plus a fee for each slot still to be filled."""

    unpaid: int
    paid: int
    expected: int
    hourly: int
    over_budget: bool
    below_minimum: bool


def fill(study: Study) -> list[Fill]:
    at_work = Q(progress=Participant.Progress.ACTIVE, slot__isnull=False)
    tallies = {"included": Count("pk", filter=INCLUDED), "at_work": Count("pk", filter=at_work)}
    rows = study.participants.values_list("list").annotate(**tallies)
    counts = {number: rest for number, *rest in rows}
    return [Fill(number, *counts.get(number, (0, 0))) for number in range(1, study.lists + 1)]


def median_minutes(study: Study) -> float | None:
    finishers = study.participants.filter(origin=Participant.Origin.REAL).exclude(finished_at=None)
    times = finishers.values_list("consented_at", "finished_at")
    minutes = [(end - start).total_seconds() / 60 for start, end in times if start and end]
    return statistics.median(minutes) if minutes else None


def hourly_rate(study: Study) -> int:
    """The fee per hour at the median time, or at the expected time until somebody has finished."""
    return int(study.fee * 60 / (median_minutes(study) or study.minutes))


def spending(study: Study) -> Spending:
    totals = ledger.totals(study)
    # Imported people are included without a slot, so the study still takes and pays a full set of its own.
    filled = study.participants.filter(INCLUDED, slot__isnull=False).count()
    to_come = 0 if study.state == Study.State.CLOSED else study.size - filled
    expected = totals.owed + totals.under_way + totals.paid + max(to_come, 0) * study.fee
    hourly = hourly_rate(study)
    unpaid_work = not study.fee and not study.recruitment.pays_itself
    return Spending(
        unpaid=totals.owed + totals.under_way,
        paid=totals.paid,
        expected=expected,
        hourly=hourly,
        over_budget=study.budget is not None and expected > study.budget,
        below_minimum=not unpaid_work and hourly < money.PROLIFIC_MINIMUM.get(study.currency, 0),
    )


def checklist(study: Study) -> list[Check]:
    """What is still to be seen to before real people come."""

    def section(name: str) -> str:
        return reverse("admin:humanstudy_settings", args=[study.pk, name])

    checks = []
    if obstacle := study.question_design().obstacle():
        checks.append(Check("question", obstacle.told(_), section("question")))
    if study.information.split() == translating.template("information", study.language).split():
        text = _("The information sheet is still the template. Put in the text that your ethics board approved.")
        checks.append(Check("consent", text, section("texts")))
    if count := len(translating.left(study)):
        text = _("Sentences that are still to be translated, under Translation: {count}.").format(count=count)
        checks.append(Check("translation", text, reverse("admin:humanstudy_translation", args=[study.pk])))
    if not study.contact and "{contact}" in study.information:
        checks.append(Check("contact", _("Participants are not told whom to contact."), section("texts")))
    checks += [Check("pay", text, section("pay")) for text in money_warnings(study, spending(study))]
    if study.minutes < (usual := money.usual_minutes(study.trials + study.practice + study.checks)):
        text = _(
            "This many trials usually take {minutes} minutes, which is more than the expected time. Check the fee too."
        )
        checks.append(Check("time", text.format(minutes=usual), section("pay")))
    if text := _about_link():
        checks.append(Check("link", text))
    if not study.stimuli.runs.exclude(state__in=["failed", "cancelled"]).exists():
        url = study.stimuli.get_absolute_url()
        checks.append(Check("model", _("No model has been run on these stimuli yet."), url))
    if study.trials % study.cells:
        text = _("The lists are balanced, but one person's trials do not divide evenly among windows and conditions.")
        checks.append(Check("cells", text, section("design")))
    return checks


def _about_link() -> str:
    if not links.public():
        return _(
            "The link works only on this computer. Start “iwlab serve --share” for the phones in your room, "
            "or see “Going public” in the manual."
        )
    if (fault := links.fault()) is None:
        return _("The link is being tried; look again in a moment.")
    told = _("{address} does not lead to this site when it is tried from here ({fault}).")
    return fault and told.format(address=links.public(), fault=fault)


def money_warnings(study: Study, spent: Spending) -> list[str]:
    warnings = []
    if spent.below_minimum:
        rates = {"rate": spent.hourly, "minimum": money.PROLIFIC_MINIMUM[study.currency]}
        text = _("The pay is {rate} an hour, below Prolific's minimum of {minimum}.")
        warnings.append(text.format(**{name: money.written(rate, study.currency) for name, rate in rates.items()}))
    if spent.over_budget:
        text = _("The study is set to cost {expected}, which is over its budget.")
        warnings.append(text.format(expected=money.written(spent.expected, study.currency)))
    return warnings + study.recruitment.warnings()


def troubles(study: Study) -> list[str]:
    """What keeps people from their money or credit until a researcher acts."""
    found = []
    if study.restored_from:
        found.append(_("The site was restored from a backup, so no money moves until you have checked the ledger."))
    if ledger.transfers(study).filter(state=ledger.State.UNKNOWN).exists():
        found.append(_("The outcome of a payment is unknown. Look it up, and say what you found under Payments."))
    if study.asks_payee and payees.bounced(study).exists():
        found.append(_("A transfer bounced, and the money waits for new payee details. Payments says whom to ask."))
    return found + study.recruitment.troubles()


def troubled(studies: QuerySet[Study]) -> QuerySet[Study]:
    """Those that may have `troubles`."""
    unknown_or_bounced = Q(state=ledger.State.UNKNOWN) | Q(needs_new_details=True)
    stuck = Transfer.objects.filter(unknown_or_bounced).values("participant__study")
    failed = Credit.objects.filter(state=Credit.State.FAILED).values("participant__study")
    fine = Q(failures=[]) & (Q(currency="") | Q(currency=F("study__currency")))
    refused = Credential.objects.exclude(fine).values("study")
    return studies.filter(Q(restored_from__isnull=False) | Q(pk__in=stuck) | Q(pk__in=failed) | Q(pk__in=refused))
