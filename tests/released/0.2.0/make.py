"""How the site in this folder was made. It runs on that release's code, from its checkout:

    IWLAB_DATA_DIR=EMPTY_FOLDER python manage.py migrate
    IWLAB_DATA_DIR=EMPTY_FOLDER OUT=FOLDER python manage.py shell < make.py

The passages are the demo's. No person took part: this script gives every answer, id and account.
"""

# ruff: noqa: I001
import gzip
import json
import os
import sqlite3
import tempfile
from pathlib import Path

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from rest_framework.test import APIClient

from humanstudy import answering, enrolment, ledger, payees, progress, texts
from humanstudy.models import Participant, Study
from iwproject import demo, jobs
from iwproject.api import tokens
from modelruns import runs
from stimuli import corpora, reading, sets
from stimuli.science.articles import Filters

OUT, MODEL = Path(os.environ["OUT"]), "distilbert/distilgpt2"
WORDS = {"en": "the a and of to in was that her his with for".split(), "zh": "的了在和是他她一们上"}  # noqa: SIM905

owner = User.objects.create_user("owner", is_staff=True)
api = APIClient(headers={"Authorization": f"Bearer {tokens.issue(owner)}", "Host": "localhost"})
api.default_format = "json"


def call(method, address, body=None, **options):
    reply = getattr(api, method)(f"/api/{address}/", body, **options)
    assert reply.status_code < 300, reply.content
    return reply


def new_study(name, stimuli, secret=None, **settings):
    pk = call("post", "studies", {"name": name, "stimuli": stimuli.pk, "size": 10} | settings).json()["id"]
    call("post", f"studies/{pk}/members", {"user": "owner", "role": "finance"})
    if secret:
        call("patch", f"studies/{pk}/settings", {"secret": secret})
    call("post", f"studies/{pk}/state", {"action": "open"})
    return Study.objects.get(pk=pk)


def take_part(study, answers=10, *ids):
    person = enrolment.enrol(study, texts.current_consent(study).pk, enrolment.Arrival(*ids))
    progress.start_trials(person)
    words = WORDS[study.language]
    for step in range(1, answers + 1):
        answering.submit(person.token, step, words[(person.number * step + step // 3) % len(words)], {"pastes": 0})
    person.refresh_from_db()
    return person


def approve_all(study):
    entries = list(ledger.entries(study).values_list("pk", flat=True))
    call("post", f"studies/{study.pk}/payments/approve", {"entries": entries})


people = {}
for language in WORDS:
    passages = reading.read(Path(demo.__file__).with_name(f"{language}.jsonl"))
    corpus = corpora.create_corpus(f"{language} (model-written)", passages, language, Filters(min_length=100))
    people[language] = sets.make_stimuli(f"{language} people", corpus, "human", items=10)
english = people["en"].corpus
grid = sets.make_stimuli("grid", english, "exp1", items=3, distances=(2, 3), windows=(1, 2, 3, 4))
unused = sets.make_stimuli("unused", english, "human", items=5)
runs.wait(runs.start_run(people["en"], MODEL, samples=50, precision="float32"))
runs.wait(runs.start_run(grid, MODEL, seeds=2, precision="float32"))

bank = new_study("Bank", people["en"], fee=440, asks_payee=True)
progress.drop(take_part(bank, 4))
progress.withdraw(take_part(bank, 6))
for number in range(10):
    payees.store(take_part(bank), method="bank", name=f"Payee {number}", account=f"00{number}", bank="Test bank")
call("post", f"studies/{bank.pk}/participants/3/exclude", {"reason": "A test"})
take_part(bank)
for number, kind, amount in [(4, "bonus", 50), (5, "correction", -40)]:
    entry = {"participant": number, "kind": kind, "amount": amount, "note": "A test", "key": kind}
    call("post", f"studies/{bank.pk}/payments", entry)
approve_all(bank)
batch = call("post", f"studies/{bank.pk}/sheets").json()["batch"]
marked = SimpleUploadedFile(
    "a.csv", f"payout,amount,paid,reference\n{batch}-4,4.90,yes,TX4\n{batch}-6,4.40,no,".encode()
)
call("post", f"studies/{bank.pk}/sheets/import", {"file": marked}, format="multipart")

for name in ("Prolific", "Erased"):
    prolific = {"recruiter": "prolific", "prolific_study": "study1", "completion_code": "DONE", "fee": 500}
    study = new_study(name, people["en"], "not-a-real-token", **prolific)
    first, second = (take_part(study, 10, f"{name.lower()}pid{n}", f"{name.lower()}submission{n}") for n in (1, 2))
    # As `prolific.pay` and `prolific.check` record an approval.
    ledger.dispatch(first.payments.all(), "sending", first.submission)
    ledger.record_paid(first.payments.all(), "owner", first.submission)
    ledger.record_paid(second.payments.all(), "Prolific", second.submission)
    Participant.objects.filter(study=study).update(submission_status="APPROVED")
    call("post", f"studies/{study.pk}/state", {"action": "close"})
call("post", f"studies/{study.pk}/state", {"action": "erase"})
study = Study.named("Prolific")
call("post", f"studies/{study.pk}/payments", entry | {"participant": 1, "kind": "bonus", "amount": 150})
approve_all(study)

credit = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token=none"
sona = new_study("SONA", people["zh"], credit, recruiter="sona")
take_part(sona, 10, "1001")
take_part(sona, 3, "1002")

call("post", "runs/export", {"runs": [2]})
while jobs.run_next():
    pass
with tempfile.TemporaryDirectory() as folder:
    call_command("export", study="Bank", out=Path(folder), detail=True)
    exported = {name: Path(folder, name).read_text("utf-8-sig") for name in ("responses.csv", "effects.csv")}
told = {
    address: call("get", address).json()["results"]
    for pk in Study.objects.values_list("pk", flat=True)
    for address in (f"studies/{pk}/{part}" for part in ("participants", "responses", "payments"))
}
(OUT / "design.json.gz").write_bytes(gzip.compress(call("get", f"studies/{bank.pk}/design").content))
(OUT / "payout.xlsx").write_bytes(call("get", f"studies/{bank.pk}/sheets/{batch}").content)
(OUT / "schema.json.gz").write_bytes(gzip.compress(call("get", "schema").content))

# These jobs are left waiting.
call("post", f"stimuli/{unused.pk}/strike", {"numbers": [2]})
call("post", "stimuli", {"name": "waiting", "corpus": english.pk, "preset": "human", "items": 4})
call("post", f"studies/{bank.pk}/export")
call("post", f"studies/{study.pk}/payments/pay-prolific")
told["log"] = call("get", "log").json()["results"]

(OUT / "expected.json.gz").write_bytes(gzip.compress(json.dumps({"api": told, "export": exported}).encode()))
call_command("backup", OUT / "backup.zip")
with sqlite3.connect(connection.settings_dict["NAME"]) as database:
    (OUT / "database.sql.gz").write_bytes(gzip.compress("\n".join(database.iterdump()).encode()))
