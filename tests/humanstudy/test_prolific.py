from datetime import timedelta

import httpx
import pytest
import time_machine
from django.utils import timezone

from humanstudy import ledger, responses, studies, upkeep
from humanstudy.admin.tabs import url
from humanstudy.models import Credential, Participant, Payment
from humanstudy.recruiters import prolific, prolific_api
from iwproject import jobs
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from tests.dashboard import command, do_jobs
from tests.humanstudy import services
from tests.humanstudy.people import go_idle, join, work


@pytest.fixture
def service(monkeypatch):
    service, request = services.Prolific(), httpx.request

    def impatient(method, address, **options):
        """Only a request that is going to hang gets a short time-out, so a slow machine fails nothing."""
        hangs = any(part in address and queue[:1] == ["hang"] for part, queue in service.faults.items())
        return request(method, address, **options | ({"timeout": 1} if hangs else {}))

    monkeypatch.setattr(httpx, "request", impatient)
    monkeypatch.setattr(prolific_api, "BASE_URL", service.url + "/api/v1")
    monkeypatch.setattr(prolific_api, "PAGE_SIZE", 2)
    monkeypatch.setattr(prolific_api, "PAUSES", (0, 0))
    yield service
    service.close()


@pytest.fixture
def study(new_study, service):
    study = new_study(recruiter="prolific", prolific_study=service.STUDY, completion_code="DONE")
    studies.change_study(SHELL, study, secret=service.TOKEN)
    return study


@pytest.fixture
def hire(study, service):
    def hire(name, status="AWAITING REVIEW", answers=None, bonus=0):
        if status:
            service.add(name, status)
        person = work(join(study, name, f"s{name}"), answers)
        if bonus:
            ledger.add(SHELL, person.study, [person], "bonus", bonus, "", key="bonus")
        return person

    return hire


def pay(study):
    """Approve everything and pay; returns what was left undone."""
    ledger.approve(SHELL, study, ledger.entries(study))
    prolific.pay(SHELL, study)
    return notes("payment_notes")


def notes(field):
    return [str(Refusal(template, **values)) for template, values in getattr(Credential.objects.get(), field)]


def states():
    return list(Payment.objects.order_by("pk").values_list("state", flat=True))


def test_checking_reads_every_page_and_frees_returned_places(study, service, hire):
    hire("a")
    hire("b", "RETURNED", answers=2)
    hire("c", "APPROVED")
    hire("forged", status=None)
    hire("d", "PARTIALLY APPROVED")
    service.add("e", "AWAITING REVIEW")
    service.add("f", "RETURNED")
    service.faults["/submissions/"] = [None, 429, 429]
    for _ in range(2):
        upkeep.tend()

    assert service.requests == ["GET /api/v1/submissions/"] * 5
    assert notes("check_notes") == [
        "Prolific knows no submission of participant 4.",
        "e is AWAITING REVIEW on Prolific but did not finish here.",
    ]
    assert responses.flow(study)["dropped out"] == 1
    assert list(Payment.objects.filter(state="paid").values_list("participant__number", "paid_by")) == [(3, "Prolific")]


def test_the_dashboard_pays_fees_bonuses_and_parts_exactly_once(study, service, hire, admin_client):
    hire("a", bonus=3_000)
    hire("b", "APPROVED", bonus=5)
    go_idle(hire("c", "RETURNED", answers=3))
    work(go_idle(hire("late", answers=4)))
    hire("forged", status=None)
    ledger.approve(SHELL, study, ledger.entries(study))
    hire("unapproved")
    service.faults["transition"] = [429]
    for _ in range(2):
        admin_client.post(url(study, "payments"), {"action": "pay-prolific"})
        assert jobs.run_next()

    assert service.received == {"a": 3_500, "b": 5, "c": 150, "late": 500}
    assert [person.recruiter_id for person in ledger.unsettled(study).order_by("pk")] == ["forged", "unapproved"]
    assert "Participant 5 was not paid, with the status NOT FOUND" in admin_client.get(url(study, "payments")).text


@pytest.mark.parametrize(("fault", "arrived"), [("hang", True), ("crash", True), (500, False)])
def test_an_unclear_bonus_waits_for_a_person_and_is_never_retried(study, service, hire, admin_client, fault, arrived):
    hire("a", bonus=150)
    service.faults["/pay/"] = [fault]
    assert "no clear reply" in pay(study)[0]
    pay(study)
    upkeep.tend()
    assert ledger.mark_paid(SHELL, study, ledger.entries(study), "") == 0
    assert states() == ["paid", "unknown"]
    assert sum("/pay/" in request for request in service.requests) == 1

    page = admin_client.get(url(study, "payments"))
    assert "Outcome unknown: Prolific did not confirm a payment of £1.50" in page.text
    found = {"action": "arrived" if arrived else "not-arrived", "batch": "b0", "seen": page.context["seen"]}
    admin_client.post(url(study, "payments"), found)
    pay(study)
    assert (service.received, states()) == ({"a": 650}, ["paid", "paid"])


def test_a_worker_that_dies_while_paying_does_not_pay_again(study, service, hire, monkeypatch):
    hire("a", "APPROVED", bonus=150)
    pay_bonus = prolific_api.Api.pay_bonus

    def pay_and_die(api, bonus):
        pay_bonus(api, bonus)
        raise SystemExit

    monkeypatch.setattr(prolific_api.Api, "pay_bonus", pay_and_die)
    with pytest.raises(SystemExit):
        pay(study)
    pay(study)
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        upkeep.tend()
    assert (service.received, states()) == ({"a": 150}, ["paid", "unknown"])


def test_a_bonus_that_prolific_turned_down_can_be_paid_later(study, service, hire):
    hire("a", "APPROVED", bonus=150)
    service.faults["/pay/"] = [429]
    assert "HTTP 429" in pay(study)[0]
    assert (service.received, states()) == ({}, ["paid", "approved"])
    assert (pay(study), service.received) == ([], {"a": 150})


def test_an_approval_without_a_reply_is_settled_by_the_next_check(study, service, hire):
    hire("a")
    service.faults["transition"] = ["hang"]
    pay(study)
    assert states() == ["unknown"]
    pay(study)
    assert (service.received, states()) == ({"a": 500}, ["paid"])


def test_no_bonus_pays_for_work_that_an_approval_covers_too(study, service, hire):
    may_return = go_idle(hire("a", "TIMED-OUT", answers=4))
    go_idle(hire("approved by hand", "APPROVED", answers=4))
    returned = go_idle(hire("c", "RETURNED", answers=4))
    ledger.add(SHELL, study, [hire("d")], "correction", -100, "", key="less")
    hire("may appeal", "REJECTED")
    assert (len(pay(study)), service.received) == (4, {"c": 200})

    work(returned)
    studies.close_study(SHELL, study)
    pay(study)
    assert service.received == {"c": 500, "a": 200}
    assert work(may_return).progress == Participant.Progress.DROPPED


def test_bonuses_go_in_batches(study, service, hire, monkeypatch):
    monkeypatch.setattr(prolific, "BONUSES_A_CALL", 2)
    for name in "abc":
        hire(name, "APPROVED", bonus=1)
    pay(study)
    assert list(service.bonuses.values()) == [{"a": 1, "b": 1}, {"c": 1}]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reward": 50}, "Prolific's reward is 0.50 but the study's fee is 5.00"),
        ({"TOKEN": "revoked"}, 'Prolific refused (HTTP 401): {"error": "bad Token …"}'),
        ({"faults": {"/submissions/": [429] * 3}}, "HTTP 429"),
        ({"faults": {"/submissions/": ["garble"]}}, "no clear reply"),
        ({"faults": {"transition": [400]}}, "would not approve participant 1"),
    ],
)
def test_trouble_is_reported_and_pays_nothing(study, service, hire, change, message):
    hire("a")
    vars(service).update(change)
    assert message in pay(study)[0]
    assert (service.received, states()) == ({}, ["approved"])


@pytest.mark.django_db(transaction=True)
def test_a_restored_site_pays_nothing_until_its_ledger_is_checked(study, service, hire, admin_user, client, tmp_path):
    def press(**form):
        client.force_login(admin_user)
        page = client.post(url(study, "payments"), form, follow=True)
        do_jobs()
        return page

    hire("a", "APPROVED", bonus=150)
    ledger.approve(SHELL, study, ledger.entries(study))
    client.force_login(admin_user)
    client.post(url(study, "payments"), {"action": "pay-prolific"})
    command("backup", tmp_path / "backup.zip")
    do_jobs()
    command("restore", tmp_path / "backup.zip", "--replace")
    do_jobs()
    press(action="pay-prolific")
    assert service.received == {"a": 150}

    assert "restored from a backup" in press(action="mark-paid", person=1, seen=10**6).text
    assert "restored from a backup" not in press(action="checked").text
    hire("b")
    pay(study)
    assert service.received == {"a": 150, "b": 500}
