"""How the site in this folder was made. It runs on the code of 0.3.0 (commit b7c2752), from that checkout:

    IWLAB_DATA_DIR=EMPTY_FOLDER python manage.py migrate
    IWLAB_DATA_DIR=EMPTY_FOLDER OUT=FOLDER python manage.py shell < make.py

The passages are the demo's and the items are model-written. No person took part: this script or distilgpt2 gives
every answer, and this script every id and account.
"""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from humanstudy.trials import Layout
from rest_framework.test import APIClient

from analysis import needed_runs, simulation
from humanstudy import answering, enrolment, imported_answers, ledger, payees, progress, texts
from humanstudy.models import Study
from humanstudy.recruiters import Arrival
from iwproject.actions import SHELL
from modelruns import runs, waiting
from stimuli import corpora, own_items, reading, sets
from stimuli.science.articles import Filters
from workbench import demo
from workbench.api import tokens

OUT, MODEL = Path(os.environ["OUT"]), "distilbert/distilgpt2"
WORDS = "the a and of to in was that her his with for".split()  # noqa: SIM905

PAIRS = """item,version,text,verb
g1,comma,"It was late. While the baker was cleaning, | the large oven by the",cleaning
g1,no comma,It was late. While the baker was cleaning | the large oven by the,cleaning
g2,comma,"The fog lifted. After the pilot had landed, | the small plane in the",landed
g2,no comma,The fog lifted. After the pilot had landed | the small plane in the,landed
g3,comma,"It rained all day. Because the child was reading, | the thick book on the",reading
g3,no comma,It rained all day. Because the child was reading | the thick book on the,reading
g4,comma,"Spring had come. When the farmer was washing, | the muddy truck by the",washing
g4,no comma,Spring had come. When the farmer was washing | the muddy truck by the,washing
"""
CONSTRAINT = """item,version,text,target
tea,high,She poured the tea into a,cup
tea,low,She looked around for a,cup
dog,high,The dog buried the,bone
dog,low,The boy picked up the,bone
post,high,He signed the letter and put it in an,envelope
post,low,On the table there was an,envelope
"""
SENTENCES = """item,text,target
1,Blue is her favourite,colour
2,The dog buried the,bone
3,By evening the sky had turned,grey
"""
CLOZE_ANSWERS = [
    ("colour", "bone", "grey"),
    ("color", "bone", "gray"),
    ("Colour of all", "ball", "dark"),
    ("color", "bones", "red"),
    ("shade", "bone", ""),
    ("colour", "stick", "gray"),
]

owner = User.objects.create_user("owner", is_staff=True)
api = APIClient(headers={"Authorization": f"Bearer {tokens.issue(owner)}", "Host": "localhost"})
api.default_format = "json"


def call(method, address, body=None, **options):
    reply = getattr(api, method)(f"/api/{address}/", body, **options)
    assert reply.status_code < 300, reply.content
    return reply


def new_corpus(name):
    passages = reading.read(Path(demo.__file__).with_name(f"{name}.jsonl"))
    return corpora.create_corpus(SHELL, f"{name} (model-written)", passages, "en", Filters(min_length=0))


def own_set(name, sheet, windows=(), random_from=None):
    design, items = own_items.read(sheet.encode(), "items.csv", "en", windows, random_from=random_from)
    return own_items.import_items(SHELL, name, "en", design, items, random_from)


def score(stimuli, **options):
    waiting.wait(runs.start_run(SHELL, stimuli, MODEL, precision="float32", **options))


def new_study(name, stimuli, **settings):
    score(stimuli)
    pk = call("post", "studies", {"name": name, "stimuli": stimuli.pk} | settings).json()["id"]
    call("post", f"studies/{pk}/members", {"user": "owner", "role": "finance"})
    return Study.objects.get(pk=pk)


def simulated(name, stimuli, **settings):
    needed_runs.patiently(simulation.simulate, owner, new_study(name, stimuli, **settings), MODEL)


def take_part(study, answers):
    person = enrolment.enrol(study, texts.current_consent(study).pk, Arrival())
    progress.start_trials(person)
    for step in range(1, answers + 1):
        answering.submit(person.token, step, WORDS[(person.number * step + step // 3) % len(WORDS)], {"pastes": 0})
    person.refresh_from_db()
    return person


short = new_corpus("short")

paper = new_study(
    "Paper", sets.make_stimuli(SHELL, "paper", short, "human", items=4, span=16), size=20, fee=440, asks_payee=True
)
call("post", "studies/1/state", {"action": "open"})
paper.refresh_from_db()
progress.withdraw(take_part(paper, 2))
for number in range(20):
    payees.store(take_part(paper, 4), method="bank", name=f"Payee {number}", account=f"00{number}", bank="Test bank")
call("post", "studies/1/payments/approve", {"entries": list(ledger.entries(paper).values_list("pk", flat=True))})
call("post", "studies/1/transfers", {"participant": 2, "amount": 440, "reference": "TX2", "key": "first"})
batch = call("post", "studies/1/sheets").json()["batch"]

scored = sets.make_stimuli(SHELL, "scored", short, "human-scored", items=4, span=15)
simulated("Scored", scored, reference=MODEL, size=8)
simulated("Versions", own_set("pairs", PAIRS, (4, 5, 6), short), size=36)
simulated("Constraint", own_set("constraint", CONSTRAINT), size=20)
both = sets.make_stimuli(
    SHELL, "both", short, "human", items=3, span=16, windows=(9, 11), manipulation="no-marker", with_intact=True
)
simulated("Both", both, size=24)

cloze = new_study("Cloze", own_set("sentences", SENTENCES), size=6)
rows = [f"P{n},{item},{answer}" for n, own in enumerate(CLOZE_ANSWERS, 1) for item, answer in enumerate(own, 1)]
imported_answers.import_responses(owner, cloze, "\n".join(["participant,item,answer", *rows]).encode(), "answers.csv")
call("post", f"studies/{cloze.pk}/spellings", {"changes": {"color": "colour", "gray": "grey"}})

grid = sets.make_stimuli(SHELL, "grid", short, "exp1", items=6, span=15, distances=(2, 3, 5), windows=(1, 2, 3, 4))
score(grid, until=0.5)

# This run waits for its scores, which are kept beside the site.
call_command("pack_run", "grid", model=MODEL, seeds=2, precision="float32", out=OUT / "run.iwrun")
with tempfile.TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "manage.py", "score", OUT / "run.iwrun", "--out", folder], check=True)
    shutil.make_archive(OUT / "scores", "zip", folder)

exported = {}
for name, subject in [(study.name, {"study": study.name}) for study in Study.objects.all()] + [("grid", {})]:
    with tempfile.TemporaryDirectory() as folder:
        call_command("export", *([] if subject else ["--stimuli", "grid"]), **subject, out=Path(folder), detail=True)
        tables = [file for file in Path(folder).glob("*.csv") if file.name not in ("codebook.csv", "predictions.csv")]
        exported[name] = {file.name: file.read_text("utf-8-sig") for file in tables}
        if name in ("Cloze", "Versions"):
            shutil.make_archive(OUT / f"export-{name.lower()}", "zip", folder)

lists = {
    study.name: [Layout(study).cells(number) for number in range(1, study.lists + 1)] for study in Study.objects.all()
}
told = {
    address: call("get", address).json()["results"]
    for pk in Study.objects.values_list("pk", flat=True)
    for address in (f"studies/{pk}/{part}" for part in ("participants", "responses", "payments", "transfers"))
}
for name in ("Paper", "Versions", "Both"):
    design = call("get", f"studies/{Study.named(name).pk}/design").content
    (OUT / f"design-{name.lower()}.json.gz").write_bytes(gzip.compress(design))
(OUT / "payout.xlsx").write_bytes(call("get", f"studies/1/sheets/{batch}").content)
(OUT / "schema.json.gz").write_bytes(gzip.compress(call("get", "schema").content))

# This job is left waiting.
call("post", f"studies/{cloze.pk}/export")
told["log"] = call("get", "log").json()["results"]

expected = {"api": told, "export": exported, "lists": lists}
(OUT / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))
call_command("backup", OUT / "backup.zip")
with sqlite3.connect(connection.settings_dict["NAME"]) as database:
    (OUT / "database.sql.gz").write_bytes(gzip.compress("\n".join(database.iterdump()).encode()))
