"""Arriving, and agreeing or declining. A GET stores nothing, since link previews and scanners send one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from humanstudy import enrolment, recruiters, texts
from humanstudy.enrolment import Arrival, Barrier, TurnedAway
from humanstudy.models import Consent, Invitation, Participant, Study
from humanstudy.models.participant import new_token
from humanstudy.pages.frame import show
from humanstudy.pages.guards import may_enrol, public


@public
def entry(request: HttpRequest, key: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("stimuli"), key=key)
    # Each showing of the form has its own nonce: a double click is one person, the next at that browser another.
    nonce = request.POST.get("nonce", "")
    token = salted_hmac(f"token-{key}", nonce, algorithm="sha256").hexdigest()[:32] if len(nonce) > 20 else ""
    arrival = Arrival()
    try:
        arrival = recruiters.arrival(study, request.GET.dict())
        return _arrive(request, study, arrival, token)
    except TurnedAway as turned:
        return _turn_away(request, study, turned.barrier, recruiter_id=arrival.recruiter_id)


def invited(request: HttpRequest, token: str) -> HttpResponse:
    invitations = Invitation.objects.filter(study__recruiter=Study.Recruiter.INVITATION)
    invitation = get_object_or_404(invitations, token=token)
    try:
        return _arrive(request, invitation.study, Arrival(invitation.label), token)
    except TurnedAway as turned:
        return _turn_away(request, invitation.study, turned.barrier)


def previewed(request: HttpRequest, person: Participant) -> HttpResponse:
    consent = texts.current_consent(person.study)
    if "decline" in request.POST:
        return show(request, person.study, "declined", person=person)
    if not _agrees(request, consent):
        return _ask(request, person.study, consent, person=person)
    Participant.objects.filter(pk=person.pk).update(consented_at=timezone.now())
    return redirect(person.path)


def _arrive(request: HttpRequest, study: Study, arrival: Arrival, token: str) -> HttpResponse:
    if "decline" in request.POST:
        url = recruiters.exit_url(study, study.no_consent_code)
        return redirect(url) if url else show(request, study, "declined")
    consent = texts.current_consent(study)
    if not _agrees(request, consent):
        enrolment.check_admission(study, arrival)
        return _ask(request, study, consent)
    if not may_enrol(request):
        raise TurnedAway(Barrier.BUSY)
    try:
        return redirect(enrolment.enrol(study, consent.pk, arrival, token).path)
    except enrolment.ConsentChanged:
        return _ask(request, study, texts.current_consent(study))


def _agrees(request: HttpRequest, consent: Consent) -> bool:
    ticked = set(request.POST.getlist("agree"))
    return _saw(request, consent) and ticked >= {str(number) for number in range(len(consent.statements))}


def _saw(request: HttpRequest, consent: Consent) -> bool:
    return request.POST.get("consent") == str(consent.pk)


def _ask(request: HttpRequest, study: Study, consent: Consent, person: Participant | None = None) -> HttpResponse:
    sent = request.method == "POST"
    return show(
        request,
        study,
        "consent",
        person=person,
        consent=consent,
        information=texts.html(consent.information),
        nonce=new_token(),
        changed=sent and not _saw(request, consent),
        incomplete=sent and _saw(request, consent),
    )


def _turn_away(request: HttpRequest, study: Study, barrier: Barrier, **context: str) -> HttpResponse:
    return show(request, study, "notice", 429 if barrier == Barrier.BUSY else 200, barrier=barrier.value, **context)
