"""Bringing a study up to date with Prolific's submissions, and its ledger with what their approval paid."""

from collections import Counter

from django.db import transaction
from django.utils import timezone

from humanstudy.models import Credential, Participant, Study
from humanstudy.participation import progress
from humanstudy.payments import ledger, transfers
from humanstudy.payments.ledger import Account, Kind, State
from humanstudy.payments.transfers import Way
from humanstudy.recruiters.prolific_api import Api, Declined, Submission, Terms
from iwproject.errors import Refusal, noop

AWAITING, APPROVED, PARTLY = noop("AWAITING REVIEW"), noop("APPROVED"), noop("PARTIALLY APPROVED")
RETURNED, TIMED_OUT, REJECTED = noop("RETURNED"), noop("TIMED-OUT"), noop("REJECTED")
ACTIVE, SCREENED_OUT, NOT_FOUND = noop("ACTIVE"), noop("SCREENED OUT"), noop("NOT FOUND")
BY_PROLIFIC = "Prolific"
MAX_CHILD_STUDIES = 100


def api_for(study: Study) -> Api:
    credential = Credential.objects.filter(study=study).first()
    if not (credential and study.recruitment.code("prolific_study")):
        raise Refusal("Enter the Prolific study id and an API token under Recruitment first.")
    return Api(credential.secret)


def check_currency(study: Study, theirs: str) -> None:
    if theirs not in ("", study.currency):
        raise Refusal(
            "The study on Prolific pays in {theirs}, but this one promises {ours}.", theirs=theirs, ours=study.currency
        )


def check(study: Study) -> Terms:
    """What it finds, or why it failed, stays with the credential until the next check."""
    api, stored = api_for(study), Credential.objects.filter(study=study)
    try:
        terms, notes = _compare(study, api, stored.get().reward)
    except Refusal as failure:
        stored.update(checked_at=timezone.now(), failures=_plain([failure]))
        raise
    found = {"reward": terms.reward, "currency": terms.currency, "check_notes": _plain(notes)}
    stored.update(checked_at=timezone.now(), failures=[], **found)
    check_currency(study, terms.currency)
    return terms


def _plain(notes: list[Refusal]) -> list:
    return [[note.template, {name: str(value) for name, value in note.values.items()}] for note in notes]


def _compare(study: Study, api: Api, last_reward: int | None) -> tuple[Terms, list[Refusal]]:
    # Ours first: whoever consents during the listing is not yet expected in it.
    people = list(study.participants.filter(origin=Participant.Origin.REAL).exclude(submission=""))
    submissions = {(row.id, row.participant): row for row in _submissions(study, api, people)}
    # The reward last: no approval in the listing was paid at a later one.
    terms = api.terms(study.recruitment.code("prolific_study"))
    approvals = ledger.transfers(study).filter(way=Way.APPROVAL, state=State.PAID)
    recorded, notes = set(approvals.values_list("participant", flat=True)), []
    for person in people:
        row = submissions.get((person.submission, person.recruiter_id))
        _note_status(person, *((row.status[:40], row.study) if row else (NOT_FOUND, person.submission_study)))
        if row is None:
            notes.append(Refusal("Prolific knows no submission of participant {number}.", number=person.number))
        elif row.status in (APPROVED, PARTLY) and person.pk not in recorded and terms.currency in ("", study.currency):
            is_sure = row.status == APPROVED and terms.reward == (person.fee if last_reward is None else last_reward)
            _note_approval(person, terms.reward, is_sure=is_sure)
    finishers = set(study.participants.exclude(finished_at=None).values_list("submission", "recruiter_id"))
    return terms, notes + [
        Refusal("{id} completed the study on Prolific but did not finish here.", id=row.participant)
        for key, row in submissions.items()
        if row.status in (AWAITING, APPROVED) and key not in finishers
    ]


def _submissions(study: Study, api: Api, people: list[Participant]) -> list[Submission]:
    """A quota sample has child studies. One that people came from is ours if it has our link and reward."""
    ours = study.recruitment.code("prolific_study")
    rows = list(api.submissions(ours))
    listed = {row.id for row in rows}
    missing = Counter(person.submission_study for person in people if person.submission not in listed)
    for child in (id_ for id_, _count in missing.most_common(MAX_CHILD_STUDIES) if id_ not in ("", ours.lower())):
        try:
            terms = api.terms(child)
        except Declined as declined:
            if declined.values.get("status") not in (400, 403, 404):
                raise
            continue
        if study.entry_path in terms.link and terms.reward == api.terms(ours).reward:
            rows += api.submissions(child)
    return rows


def _note_status(person: Participant, status: str, study_id: str) -> None:
    if (status, study_id) == (person.submission_status, person.submission_study):
        return
    is_news = status != person.submission_status
    with transaction.atomic():
        person.study.lock()
        Participant.objects.filter(pk=person.pk).update(submission_status=status, submission_study=study_id)
        if is_news and status in (RETURNED, TIMED_OUT, REJECTED):
            progress.make_room(person, f"{status} on Prolific, which sends somebody else.")


@transaction.atomic
def _note_approval(person: Participant, reward: int, *, is_sure: bool) -> None:
    """An approval pays the reward of its moment.

    If that changed since the last check, or the same money may be recorded by hand, a person must say what is so.
    """
    person.study.lock()
    account = Account(person)
    live = [transfer for transfer in account.transfers if transfer.state != State.NOT_PAID]
    by_hand = person.transfers.filter(way=Way.HAND, entries__kind=Kind.FEE).first()
    if approval := next((transfer for transfer in live if transfer.way == Way.APPROVAL), None):
        if approval.state != State.PAID and approval.created_by != BY_PROLIFIC and approval.amount == reward:
            transfers.conclude(approval, BY_PROLIFIC, paid=True)
    elif by_hand and not person.submission_status:
        # Before there was a token to check with, approvals were made on Prolific and marked as paid here.
        person.transfers.filter(pk=by_hand.pk).update(way=Way.APPROVAL)
    else:
        state, meant = State.PAID if is_sure and not by_hand else State.UNKNOWN, [entry.pk for entry in account.entries]
        ids = {"batch": person.submission, "reference": person.submission}
        transfers.record(account, reward, Way.APPROVAL, state, BY_PROLIFIC, meant, **ids)
