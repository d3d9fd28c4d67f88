"""Run inside a site that came from 0.2.0: look at all of it, and go on with its work."""

import io
import json
import zipfile

import openpyxl
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from humanstudy.models import Participant, Study
from humanstudy.recruiters import prolific_api
from modelruns.models import Run
from stimuli.models import Corpus, StimulusSet
from tests.dashboard import do_jobs
from tests.humanstudy import services
from tests.iwproject.team import api_for
from tests.released.test_opening import STORED, stored


def visit():
    owner = User.objects.get(username="owner")
    api, client = api_for(owner), Client(SERVER_NAME="localhost")
    api.defaults["SERVER_NAME"] = "localhost"
    client.force_login(owner)
    # The log comes first, since reading answers is logged.
    addresses = sorted(json.loads(stored("expected.json"))["api"])
    found = {"api": {address: api.get(f"/api/{address}/").json()["results"] for address in addresses}}

    prolific = services.Prolific()
    prolific.TOKEN, prolific.links, prolific_api.BASE_URL = "not-a-real-token", {"study1": ""}, f"{prolific.url}/api/v1"
    prolific.add("prolificpid1", "APPROVED", "prolificsubmission1", "study1")
    do_jobs()
    prolific.close()
    found["received"] = prolific.received
    found["items"] = {stimuli.name: stimuli.items.count() for stimuli in StimulusSet.objects.all()}
    found["struck"] = len(StimulusSet.named("unused").design.struck)

    export = next(job for job in api.get("/api/jobs/").json()["results"] if job["title"] == "Exporting")
    archive = zipfile.ZipFile(io.BytesIO(api.get(export["result"]).getvalue()))
    found["export"] = {name: archive.read(name).decode("utf-8-sig") for name in ("responses.csv", "effects.csv")}

    pages = [row.get_absolute_url() for model in (Corpus, StimulusSet, Run, Study) for row in model.objects.all()]
    pages += ["/admin/", "/admin/iwproject/entry/", "/admin/iwproject/job/", "/admin/results/runs/?run=2"]
    pages += [person.path for person in Participant.objects.all()]
    for pk in Study.objects.values_list("pk", flat=True):
        pages += [f"/admin/humanstudy/study/{pk}/{tab}/" for tab in ("people", "payments", "payments/1", "team")]
        pages += [f"/admin/results/study/{pk}/"]
    found["pages"] = {address: client.get(address).status_code for address in pages}

    header, *rows = openpyxl.load_workbook(STORED / "payout.xlsx").active.values
    marked = "payout,amount,paid\n" + "".join(f"{row[0]},{row[header.index('amount')]},yes\n" for row in rows)
    sheet = {"file": SimpleUploadedFile("marked.csv", marked.encode())}
    found["sheet"] = api.post("/api/studies/1/sheets/import/", sheet, format="multipart").json()

    design = {"file": SimpleUploadedFile("design.json", stored("design.json"))}
    loaded = Study.objects.get(pk=api.post("/api/studies/load/", design, format="multipart").json()["id"])
    found["design"] = [loaded.stimuli.name, loaded.fee]
    print(json.dumps(found))
