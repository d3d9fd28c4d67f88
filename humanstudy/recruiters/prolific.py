"""Checking a study against Prolific's submissions, and paying through Prolific.

An entry is marked as being sent, and that is committed, before the call that moves its money. Whatever happens
next, nothing sends it again unless Prolific said no or a person says that it did not arrive.
"""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from itertools import islice

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from humanstudy import ledger, money, progress, restoring
from humanstudy.access import PAYERS, action
from humanstudy.ledger import Entries, Kind, State
from humanstudy.models import Credential, Participant, Payment, Study
from humanstudy.recruiters import Arrival, Code, Recruiter, given_id
from humanstudy.recruiters.prolific_api import Api, Declined, Submission, Unclear
from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from iwproject.jobs import Made, task
from iwproject.models import Job

AWAITING, APPROVED, RETURNED, TIMED_OUT = "AWAITING REVIEW", "APPROVED", "RETURNED", "TIMED-OUT"
SCREENED_OUT, NOT_FOUND = "SCREENED OUT", "NOT FOUND"
WATCH_EVERY = timedelta(minutes=1)
SENDING_AT_MOST = timedelta(minutes=10)
BONUSES_A_CALL = 200


@action(*PAYERS)
def start_check(actor: Actor, study: Study) -> Job:
    api_for(study)
    return _checking.enqueue(actor, study_id=study.pk)


@action(*PAYERS)
def start_payment(actor: Actor, study: Study) -> Job:
    api_for(study)
    log(actor, study, "Started a payment through Prolific")
    return _paying.enqueue(actor, study_id=study.pk)


class Prolific(Recruiter):
    name, label, place = "prolific", "Prolific", 3
    codes = {
        "prolific_study": Code(
            _("Prolific study id"),
            _("From the study's address on Prolific. Links from any other study are then turned away."),
        ),
        "completion_code": Code(_("completion code"), _("Prolific's code for a completed submission.")),
        "no_consent_code": Code(
            _("no-consent code"), _("Without one, people who decline are asked to return their submission.")
        ),
        "screen_out_code": Code(_("screen-out code")),
    }
    secret_label = _("Prolific API token (optional)")
    link_suffix = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    payments_template, buttons = "prolific", {"check-prolific": start_check, "pay-prolific": start_payment}
    pays_itself, currency = True, "GBP"
    way_back = "Please go back to Prolific and return your submission. That does not count against you."
    way_on = "Return to Prolific"

    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        person, study, submission = (given_id(query, name) for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
        is_ours = study and self.code("prolific_study").lower() in ("", study)
        return Arrival(person, submission) if person and submission and is_ours else None

    def exit_url(self, occasion: str) -> str:
        return (code := self.code(f"{occasion}_code")) and f"https://app.prolific.com/submissions/complete?cc={code}"

    def checked_secret(self, pasted: str) -> str:
        if not re.fullmatch(r"[\x21-\x7e]+", token := pasted.strip()):
            raise Refusal("That is not an API token; copy it again from Prolific's settings.")
        return token

    def check_ready(self) -> None:
        if not self.code("completion_code"):
            raise Refusal("Enter Prolific's completion code under Recruitment first.")
        if self.study.currency not in money.PROLIFIC_MINIMUM:
            raise Refusal("Prolific pays in GBP or USD; choose your account's currency under Pay first.")

    def notes(self) -> list[str]:
        """What the last payment left undone, and what the last check found."""
        stored = Credential.objects.filter(study=self.study).values_list("payment_notes", "check_notes")
        return [Refusal(text, **values).told(gettext) for paid, checked in stored for text, values in paid + checked]

    @classmethod
    def tend(cls) -> None:
        """Check open studies every minute: Prolific sends a replacement as soon as somebody returns their place."""
        abandoned = Payment.objects.filter(state=State.SENDING, sent_at__lt=timezone.now() - SENDING_AT_MOST)
        if abandoned.exists():
            abandoned.update(state=State.UNKNOWN)
        due = Q(credential__checked_at=None) | Q(credential__checked_at__lt=timezone.now() - WATCH_EVERY)
        for study in Study.objects.filter(due, recruiter=cls.name, credential__isnull=False, state=Study.State.OPEN):
            if study.recruitment.code("prolific_study"):
                check(study)


@task("check_prolific", "Checking Prolific")
def _checking(actor: Actor, study_id: int) -> Made:
    check(Study.objects.get(pk=study_id))
    return Made("payments", study_id)


@task("pay_prolific", "Paying on Prolific")
def _paying(actor: Actor, study_id: int) -> Made:
    pay(actor, Study.objects.get(pk=study_id))
    return Made("payments", study_id)


def api_for(study: Study) -> Api:
    credential = Credential.objects.filter(study=study).first()
    if not (credential and (study_id := study.recruitment.code("prolific_study"))):
        raise Refusal("Enter the Prolific study id and an API token under Recruitment first.")
    return Api(credential.secret, study_id)


def check(study: Study) -> None:
    """Compare our participants with Prolific's submissions."""
    try:
        notes = _compare(study, api_for(study))
    except Refusal as refusal:
        notes = [refusal]
    _report(study, notes, "check_notes")


@action(*PAYERS, locks=False)
def pay(actor: Actor, study: Study) -> None:
    """Pay every approved entry, a fee by approving its submission and anything else as a bonus."""
    restoring.check_released(study)
    api, by, notes = api_for(study), actor.username, []
    try:
        _report(study, _compare(study, api), "check_notes")
        if (reward := api.reward()) != study.fee:
            raise Refusal(
                "Prolific's reward is {reward} but the study's fee is {fee}; make them equal before paying.",
                reward=money.decimal(reward),
                fee=money.decimal(study.fee),
            )
        for person in ledger.payable(study, ledger.entries(study)):
            if person.submission_status == AWAITING:
                notes += _approve(study, api, person, by)
        while _pay_bonuses(study, api, by):
            pass
        notes += [
            Refusal(
                "Participant {number} was not paid, with the status {status} on Prolific; settle that by hand.",
                number=person.number,
                status=person.submission_status,
            )
            for person in ledger.payable(study, ledger.entries(study))
        ]
    except Refusal as refusal:
        notes.insert(0, refusal)
    _report(study, notes, "payment_notes")


def _report(study: Study, notes: list[Refusal], field: str) -> None:
    report = [[note.template, {name: str(value) for name, value in note.values.items()}] for note in notes]
    Credential.objects.filter(study=study).update(checked_at=timezone.now(), **{field: report})


def _compare(study: Study, api: Api) -> list[Refusal]:
    # Ours first: whoever consents during the listing is not yet expected in it.
    people = list(study.participants.filter(origin=Participant.Origin.REAL).exclude(submission=""))
    submissions = {(row.id, row.participant): row for row in api.submissions()}
    unpaid_fees = ledger.entries(study).filter(kind=Kind.FEE).exclude(state=State.PAID)
    waiting = set(unpaid_fees.values_list("participant", flat=True))
    notes = []
    for person in people:
        status = submissions.get((person.submission, person.recruiter_id), Submission("", "", NOT_FOUND)).status[:40]
        if status != person.submission_status:
            Participant.objects.filter(pk=person.pk).update(submission_status=status)
            if status in (RETURNED, TIMED_OUT):
                progress.drop(person)
        if status == NOT_FOUND:
            notes.append(Refusal("Prolific knows no submission of participant {number}.", number=person.number))
        if status == APPROVED and person.pk in waiting:
            with transaction.atomic():
                study.lock()
                ledger.record_paid(unpaid_fees.filter(participant=person), "Prolific", person.submission)
    finishers = set(study.participants.exclude(finished_at=None).values_list("submission", "recruiter_id"))
    return notes + [
        Refusal("{id} is {status} on Prolific but did not finish here.", id=row.participant, status=row.status)
        for key, row in submissions.items()
        if row.status in (AWAITING, APPROVED) and key not in finishers
    ]


def _approve(study: Study, api: Api, person: Participant, by: str) -> list[Refusal]:
    """Approval pays the whole reward, so it is only for somebody who is owed at least that."""
    with transaction.atomic():
        study.lock()
        due = ledger.payable(study, person.payments.all()).get(person, [])
        fee = [entry for entry in due if entry.kind == Kind.FEE and entry.amount == study.fee]
        if not fee or ledger.net(due) < study.fee:
            return []
        claimed = ledger.rows([due if ledger.net(due) == study.fee else fee])
        ledger.dispatch(claimed, State.SENDING, person.submission)
    try:
        _send(claimed, partial(api.approve, person.submission), by, person.submission)
    except Declined as declined:
        if declined.values.get("status") != 400:
            raise
        return [Refusal("Prolific would not approve participant {number}.", number=person.number)]
    Participant.objects.filter(pk=person.pk).update(submission_status=APPROVED)
    return []


def _takes_bonus(study: Study, person: Participant, due: list[Payment]) -> bool:
    """Whether no approval on Prolific, past or future, covers this money too. A rejection can be overturned."""
    if person.submission_status in (RETURNED, SCREENED_OUT):
        return True
    if person.submission_status == TIMED_OUT:
        return not person.finished_at and not progress.may_go_on(person.progress, study.state)
    has_fee = any(entry.kind == Kind.FEE for entry in due)
    return person.submission_status == APPROVED and person.finished_at is not None and not has_fee


def _pay_bonuses(study: Study, api: Api, by: str) -> bool:
    """Pay one batch, and say whether there was any."""

    def batch() -> dict[Participant, list[Payment]]:
        payable = ledger.payable(study, ledger.entries(study)).items()
        return dict(islice(((p, due) for p, due in payable if _takes_bonus(study, p, due)), BONUSES_A_CALL))

    if not (due := batch()):
        return False
    bonus = api.prepare_bonus({person.recruiter_id: ledger.net(entries) for person, entries in due.items()})
    with transaction.atomic():
        study.lock()
        if batch() != due:
            return True
        ledger.dispatch(ledger.rows(due.values()), State.SENDING, bonus)
    _send(ledger.rows(due.values()), partial(api.pay_bonus, bonus), by, bonus)
    return True


def _send(claimed: Entries, call: Callable[[], None], by: str, reference: str) -> None:
    try:
        call()
    except Declined:
        ledger.release(claimed)
        raise
    except Unclear:
        claimed.filter(state=State.SENDING).update(state=State.UNKNOWN)
        raise
    ledger.record_paid(claimed, by, reference)
