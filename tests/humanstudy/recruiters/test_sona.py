from datetime import timedelta

import httpx
import pytest
import time_machine
from django.utils import timezone

from humanstudy import studies, upkeep
from humanstudy.admin.tabs import url
from humanstudy.models import Credential, Credit, Earning
from humanstudy.participation import progress
from humanstudy.recruiters import sona
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from tests.humanstudy import services
from tests.humanstudy.people import agree, consent_form, finisher, work

SCHOOL = "https://school.sona-systems.com"


@pytest.fixture
def service(monkeypatch):
    """Takes the place of the school's host."""
    service, get = services.Sona(), httpx.get

    def get_locally(address, timeout):
        assert address.startswith(SCHOOL + "/")
        hangs = service.faults.get("Credit", [])[:1] == ["hang"]
        return get(address.replace(SCHOOL, service.url), timeout=1 if hangs else timeout)

    monkeypatch.setattr(httpx, "get", get_locally)
    yield service
    service.close()


def connect(study, token):
    pasted = f"{SCHOOL}/webstudy_credit.aspx?experiment_id=7&credit_token={token}&survey_code=XXXX"
    studies.change_study(SHELL, study, secret=pasted)


@pytest.fixture
def study(new_study, service):
    study = new_study(recruiter="sona", fee=None, draft=True)
    connect(study, service.TOKEN)
    studies.open_study(SHELL, study)
    return study


def test_a_finisher_is_credited_once_by_the_background_process(study, service, client):
    link = f"{study.entry_path}?survey_code=1001"
    assert "course credit through SONA" in client.get(link).text
    progress.start_trials(person := agree(client, link))
    upkeep.tend()
    assert service.TOKEN not in client.get(work(person).path).text
    assert service.requests == []

    for _ in range(2):
        upkeep.tend()
    assert (service.credited, len(service.requests), Earning.objects.count()) == (["1001"], 1, 0)
    assert "SONA has recorded" in client.get(person.path).text
    assert "already taken part" in client.get(link).text


def test_a_survey_code_opens_nobodys_pages(study, client):
    link = f"{study.entry_path}?survey_code=1001"
    form = consent_form(client.get(link))
    person = agree(client, link)
    for page in (client.get(link), client.get(link.replace("=", "=0")), client.post(link, form)):
        assert (page.status_code, "already taken part" in page.text, person.token in page.text) == (200, True, False)


@pytest.mark.parametrize("fault", [429, 503, "hang", "crash", "garble"])
def test_a_passing_fault_is_tried_again_later(study, service, fault):
    finisher(study, "1001")
    service.faults["Credit"] = [fault]
    for _ in range(2):
        upkeep.tend()
    assert (Credit.objects.get().state, len(service.requests)) == ("due", 1)
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        upkeep.tend()
    assert (Credit.objects.get().state, service.credited) == ("granted", ["1001"])


def test_a_refusal_is_shown_without_the_token_and_can_be_sent_again(study, service, admin_client):
    connect(study, "wr0ng")
    finisher(study, "1001")
    finisher(study, "4040")
    upkeep.tend()
    page = admin_client.get(url(study, "payments")).text
    assert "survey code 1001: Invalid experiment_id or credit_token. …" in page

    connect(study, service.TOKEN)
    admin_client.post(url(study, "payments"), {"action": "retry-credit"})
    upkeep.tend()
    credits = Credit.objects.order_by("pk").values_list("state", "message")
    assert list(credits) == [("granted", ""), ("failed", "Invalid survey_code.")]


@pytest.mark.parametrize(
    "host",
    [
        "example.test",
        "sona-systems.com.example.test",
        "xsona-systems.com",
        "school.sona-systems.com@example.test",
        "example.test\\.sona-systems.com",
        "school.sona-systems.com:8080",
        "[",
    ],
)
def test_only_sonas_hosts_are_accepted(host):
    with pytest.raises(Refusal, match="whole completion URL"):
        sona.Sona(None).checked_secret(f"https://{host}/x?experiment_id=7&credit_token=t")


def test_the_pasted_address_is_rebuilt(study):
    assert Credential.objects.get().secret == f"{SCHOOL}{sona.PATH}?experiment_id=7&credit_token=c4ed17"
