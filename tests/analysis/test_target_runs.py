"""Runs that give the targets' probabilities, alone and in a study."""

import pytest

from analysis import studies as study_results
from analysis.science.study import Options
from analysis.surprisals import surprisal
from humanstudy import studies
from iwproject.actions import SHELL
from modelruns import results
from modelruns.cluster import commands, run_files
from modelruns.models import Run
from tests.analysis.exports.test_export import table
from tests.analysis.test_own_items import own_set, sheet
from tests.dashboard import command

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("no_drawing")]
COLUMNS = ["item", "text", "target"]
ITEMS = [
    [1, "The old farmer met the", "teacher"],
    [2, "They sailed in a small", "boat|house"],
    [3, "He saw it in the", ""],
]
ANSWERS = ["teacher teacher teacher door", "house boat boat boat", "the the the a"]


@pytest.fixture
def study(tmp_path):
    study = studies.create_study(SHELL, "study", own_set(COLUMNS, ITEMS))
    rows = [[person, n, word] for n, words in enumerate(ANSWERS, 1) for person, word in enumerate(words.split())]
    (tmp_path / "answers.csv").write_bytes(sheet(["participant", "item", "answer"], rows))
    command("import_responses", "study", tmp_path / "answers.csv")
    return study


def kinds():
    return list(Run.objects.order_by("pk").values_list("kind_name", flat=True))


def test_intact_texts_are_sampled_only_on_request_and_likeness_needs_no_samples(study, tiny, tmp_path):
    command("run_model", "own", "--model", tiny["en"], "--wait")
    command("export", "--study=study", "--out", exact := tmp_path / "exact")
    assert kinds() == ["targets", "words"]
    assert [row["target"] for row in table(exact, "target_probabilities")] == ["teacher", "boat", "house"]
    assert table(exact, "likeness", source="tiny-en")[0]["value"]

    command("run_model", "own", "--model", tiny["en"], "--samples=20", "--wait")
    command("export", "--study=study", "--out", sampled := tmp_path / "sampled", "--detail")
    assert kinds() == ["targets", "words", "answers"]
    assert table(sampled, "predictions")
    assert [float(row["surprisal"]) for row in table(sampled, "target_probabilities")] == pytest.approx(
        [float(row["surprisal"]) for row in table(exact, "target_probabilities")], abs=1e-4
    )


def test_other_hosts_get_participants_words_only_for_the_named_reference(study, tiny, monkeypatch):
    command("run_model", "own", "--model", tiny["en"], "--wait")
    monkeypatch.setattr(study_results, "are_scored_here", lambda: False)
    assert study_results.compute(study, Options())["tables"]["target_probabilities"]
    assert kinds() == ["targets"]

    studies.change_study(SHELL, study, reference=str(tiny["en"]))
    study_results.compute(study, Options())
    assert kinds() == ["targets", "words"]
    study_results.needed_runs.waiting.wait(Run.objects.last())
    assert {row["source"] for row in study_results.compute(study, Options())["tables"]["model_cloze"]} == {
        str(tiny["en"])
    }


@pytest.mark.parametrize("windows", [[], [2]])
def test_a_run_file_brings_back_each_alternatives_surprisal(tiny, tmp_path, windows):
    own_set(COLUMNS, ITEMS, windows=windows)
    options = ["--samples=2"] if windows else []
    command("pack_run", "own", "--model", tiny["en"], *options, "--out", tmp_path / "run.iwrun")
    commands.score([str(tmp_path / "run.iwrun"), "--out", str(tmp_path / "scores")])
    (run,) = run_files.import_scores(SHELL, tmp_path / "scores")

    first, second, _ = surprisal([dict(zip(COLUMNS, row, strict=True)) for row in ITEMS], tiny["en"], language="en")
    assert results.scores(run).surprisals == {
        1: pytest.approx({"teacher": first["surprisal"]}, abs=1e-4),
        2: pytest.approx({"boat": second["surprisal_1"], "house": second["surprisal_2"]}, abs=1e-4),
    }
