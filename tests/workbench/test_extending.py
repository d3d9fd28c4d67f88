"""The manual's examples of a new language, manipulation, recruiter and paradigm, each as one new file."""

import re
import shutil

import pytest

from tests import servers, texts
from tests.analysis.exports.test_export import table

TRY = """
from django.test import Client
from tests.stock import open_study
study = open_study("study", 10, recruiter="panel", completion_code="DONE")
page = Client(SERVER_NAME="localhost").get
print("我同意" in page(study.entry_path).text)
print("我同意" in page(study.entry_path + "?member=7").text, study.recruitment.code("completion_code"))
print(Item.objects.filter(stimuli__name="set").first().span("sco").text.isupper())
"""
VISIT = """
from django.test import Client
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.create_superuser("owner"))
study = Study.named("agreed")
print(client.get(f"/admin/results/study/{study.pk}/").text)
print(client.get(f"/admin/humanstudy/study/{study.pk}/settings/design/").text)
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("extended")
    copy = tmp_path / "copy"
    shutil.copytree(servers.ROOT, copy, ignore=shutil.ignore_patterns(".*", "docs", "__pycache__"))
    examples = re.findall(
        r"```python\n# (\S+)\n(.*?)```", (servers.ROOT / "docs/architecture.md").read_text(), re.DOTALL
    )
    for path, code in examples:
        (copy / path).write_text(code)
    lab = servers.Lab(tmp_path / "lab", root=copy)
    lab.run("migrate")
    return lab


def test_one_new_file_adds_a_language_a_manipulation_or_a_recruiter(lab, tmp_path):
    lab.run("import_corpus", "c", texts.write_jsonl(tmp_path / "a.jsonl", texts.made_up("en", 3)), "--language=sco")
    lab.run("make_stimuli", "set", "--corpus=c", "--preset=exp1", "--manipulation=capitals")
    assert lab.python(TRY).split() == ["False", "True", "DONE", "True"]
    assert "No changes" in lab.run("makemigrations", "--check")


def test_one_new_file_takes_a_paradigm_from_a_study_to_an_export(lab, tmp_path):
    given = {"a": "door " * 9 + "box", "b": "cup " * 8 + "mug pot", "c": "ball " * 9 + "bone", "d": "sun " * 10}
    items, answers, out = tmp_path / "items.csv", tmp_path / "answers.csv", tmp_path / "out"
    items.write_text("item,text\n" + "".join(f"{item},Text {item} ends in the\n" for item in given))
    rows = [f"p{person},{item},{word}\n" for item in given for person, word in enumerate(given[item].split())]
    answers.write_text("participant,item,answer\n" + "".join(rows))
    lab.run("import_items", "own", items, "--language=en")
    lab.run("create_study", "agreed", "--stimuli=own", "--paradigm=consensus", "--participants=10", "--open")
    lab.run("import_responses", "agreed", answers)
    lab.run("export", "--study=agreed", "--out", out)

    (main,) = table(out, "main_question")
    assert (main["statistic"], float(main["value"])) == ("majority", pytest.approx(0.4))
    assert 0 < float(main["low"]) < 0.4 < float(main["high"])
    report = (out / "report.html").read_text("utf-8")
    assert all(text in report for text in ("Do most people give", "Yes, most agree.", "was tested against 0.5"))
    lab.run("reanalyse", out, "--out", tmp_path / "again")
    assert table(tmp_path / "again", "main_question") == [main]
    pages = lab.python(VISIT)
    assert all(text in pages for text in ("Yes, most agree.", '<option value="consensus" selected>'))
