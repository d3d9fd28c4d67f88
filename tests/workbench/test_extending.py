"""The manual's examples of a new language, manipulation and recruiter, each as one new file."""

import re
import shutil

from tests import servers, texts

TRY = """
from django.test import Client
from tests.stock import open_study
study = open_study("study", 10, recruiter="panel", completion_code="DONE")
page = Client(SERVER_NAME="localhost").get
print("我同意" in page(study.entry_path).text)
print("我同意" in page(study.entry_path + "?member=7").text, study.recruitment.code("completion_code"))
print(Item.objects.filter(stimuli__name="set").first().span("sco").text.isupper())
"""


def test_one_new_file_adds_each(tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(servers.ROOT, copy, ignore=shutil.ignore_patterns(".*", "docs", "__pycache__"))
    examples = re.findall(
        r"```python\n# (\S+)\n(.*?)```", (servers.ROOT / "docs/architecture.md").read_text(), re.DOTALL
    )
    for path, code in examples:
        (copy / path).write_text(code)
    lab = servers.Lab(tmp_path / "lab", root=copy)
    lab.run("migrate")
    lab.run("import_corpus", "c", texts.write_jsonl(tmp_path / "a.jsonl", texts.made_up("en", 3)), "--language=sco")
    lab.run("make_stimuli", "set", "--corpus=c", "--preset=exp1", "--manipulation=capitals")
    assert lab.python(TRY).split() == ["False", "True", "DONE", "True"]
    assert "No changes" in lab.run("makemigrations", "--check")
