"""Answers and payout sheets are read in the encoding that their user chooses."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from humanstudy import responses
from humanstudy.models import Transfer
from humanstudy.payments import ledger, payees, payouts
from iwproject.actions import SHELL
from tests.dashboard import command, do_jobs
from tests.humanstudy.people import finisher
from tests.workbench.team import api_for, new_team

# This encoding is never detected, so only the user's choice can give the right text.
ENCODING = "mac_roman"
ANSWERS = "participant,item,window,condition,answer\nP1,3,9,random,café\n".encode(ENCODING)


@pytest.fixture
def team(new_stimuli, settings, tmp_path):
    settings.UPLOADS_DIR = tmp_path / "uploads"
    return new_team(new_stimuli("en", items=10))


@pytest.fixture(params=["dashboard", "API"])
def upload(request, team, client):
    def send(user, page, api_path, content):
        data = {"file": SimpleUploadedFile("sheet.csv", content), "encoding": ENCODING}
        if request.param == "dashboard":
            client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
            sent = client.post(reverse(f"admin:humanstudy_{page}", args=[team.study.pk]), data)
            if page == "import_responses":
                do_jobs()
                client.post(client.get(sent.url).url, {"encoding": ENCODING})
        else:
            api_for(user).post(f"/api/studies/{team.study.pk}/{api_path}", data, format="multipart")
        do_jobs()

    return send


def test_uploaded_answers(team, upload):
    upload(team.owner, "import_responses", "responses/", ANSWERS)
    assert [row.answer for row in responses.responses(team.study)] == ["café"]


def test_answers_from_the_command_line(team, tmp_path):
    (tmp_path / "answers.csv").write_bytes(ANSWERS)
    command("import_responses", team.study.name, tmp_path / "answers.csv", "--encoding", ENCODING)
    assert [row.answer for row in responses.responses(team.study)] == ["café"]


def test_a_marked_payout_sheet(team, upload):
    payees.store(finisher(team.study), method="bank", name="A name", account="6222020200112233445", bank="A bank")
    ledger.approve(SHELL, team.study, ledger.earnings(team.study))
    payouts.make_sheet(SHELL, team.study)
    (payout,) = payouts.by_payout_id(team.study)
    marked = f"payout,amount,paid,reference\n{payout},5.00,yes,Réf. 7\n".encode(ENCODING)
    upload(team.finance, "import_sheet", "sheets/import/", marked)
    assert Transfer.objects.get().reference == "Réf. 7"
