from dataclasses import replace

import pytest

from analysis import reproduction
from iwproject.actions import SHELL
from modelruns.models import Shard
from stimuli.corpora.storage import create_corpus
from stimuli.science.articles import Article, Filters
from stimuli.science.design import PRESETS
from tests import texts
from tests.dashboard import command

pytestmark = pytest.mark.django_db(transaction=True)


def test_reproduce_runs_every_experiment_says_what_it_skipped_and_resumes(tmp_path, tiny, no_drawing, monkeypatch):
    for name in reproduction.EXPERIMENTS:
        small = replace(PRESETS[name], distances=(2, 3, 4), windows=(1, 2, 3, 4, 5), span=PRESETS[name].span // 2)
        monkeypatch.setitem(PRESETS, name, small)
    articles = [Article(a.text.replace(" near ", ", and ")) for a in texts.made_up("en", 4, sentences=18)]
    create_corpus(SHELL, "c", articles, "en", Filters(min_length=0))

    arguments = ["reproduce", "--corpus=c", "--model", tiny["en"], "--items=3", "--seeds=2", "--out", tmp_path]
    command(*arguments)
    findings = (tmp_path / "findings.md").read_text(encoding="utf-8")
    experiments = {line.split(" | ")[1] for line in findings.splitlines() if line.startswith("| tiny-en")}
    assert experiments == {*reproduction.EXPERIMENTS, "untrained"} - {"long-context"}
    assert "long-context: skipped. No article of “c” has an item for this design. A shorter span" in findings
    assert (tmp_path / "figures/deficit-matrix-no-comma-50-words.csv").exists()
    assert '"no comma, 50 words",random' in (tmp_path / "figures/paired-difference.csv").read_text(encoding="utf-8")
    assert [file.name for file in tmp_path.rglob("*.*") if str(tiny["en"]).encode() in file.read_bytes()] == []

    scored = list(Shard.objects.values_list("pk", "finished_at"))
    command(*arguments)
    assert list(Shard.objects.values_list("pk", "finished_at")) == scored
    assert (tmp_path / "findings.md").read_text(encoding="utf-8") == findings
    assert "| exp2-no-cue |" not in command(*arguments, "--skip", "exp2-no-cue")
