"""Items, columns and runs keep their names, and keep apart, in everything that reads an export."""

import json
import shutil
import subprocess

import openpyxl
import pytest

from analysis import runs as run_results
from analysis.exports import contents
from humanstudy import studies
from humanstudy.imports import imported_answers
from iwproject.actions import SHELL
from iwproject.files import sheets
from modelruns.models import Run
from stimuli.items import own_items, sets
from tests import texts
from tests.analysis.exports.test_export import table
from tests.analysis.test_own_items import own_set, pairs
from tests.dashboard import command
from tests.workbench.team import api_for, researcher

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("no_drawing")]


def own_workbook(columns, rows, **choices):
    """A workbook holds any text as it is, whereas `sheet` puts an apostrophe before a formula."""

    design, items = own_items.read(sheets.workbook({"items": (columns, rows)}), "items.xlsx", "en", **choices)
    return own_items.import_items(SHELL, "own", "en", design, items)


def test_an_own_column_is_no_formula_in_any_header(tmp_path):
    own_workbook(["item", "text", "=3+3"], [["a", "The farmer opened the", "x"]])
    command("export", "--stimuli=own", "--out", tmp_path)
    assert table(tmp_path, "items")[0]["'=3+3"] == table(tmp_path / "data", "table-items_data")[0]["'=3+3"] == "x"
    header = next(openpyxl.load_workbook(tmp_path / "tables.xlsx")["items"].rows)
    assert (header[-1].value, header[-1].data_type) == ("=3+3", "s")
    described = json.loads((tmp_path / "dataset_description.json").read_bytes())["variableMeasured"]
    assert [variable["name"] for variable in described] == list(table(tmp_path, "items")[0])


def test_labels_that_look_like_formulas_survive_a_reanalysis(tmp_path):

    labels = ["-a", "'-a", "''-a", "'a"]
    study = studies.create_study(
        SHELL, "study", own_workbook(["item", "text"], [[one, "It was the"] for one in labels])
    )
    rows = [[person, label, "garden"] for count, label in enumerate(labels, 1) for person in range(count)]
    answers = sheets.workbook({"answers": (["participant", "item", "answer"], rows)})
    imported_answers.import_responses(SHELL, study, answers, "answers.xlsx")
    command("export", "--study=study", "--out", tmp_path / "out")
    command("reanalyse", tmp_path / "out", "--out", tmp_path / "again")
    counts = [(row["item"], row["n"]) for row in table(tmp_path / "again", "norms")]
    assert counts == [("'-a", "1"), ("''-a", "2"), ("'''-a", "3"), ("'a", "4")]


def test_the_r_script_keeps_every_label_as_an_item_of_its_own(tmp_path, tiny):
    if not shutil.which("Rscript"):
        texts.lacking("R with lmerTest")
    labels = ["1.1", "1.10", "NA", "01", "1"]
    rows = [
        [label, f"It was late. The {noun} watched. | Then the old"] for label, noun in zip(labels, "abcde", strict=True)
    ]
    stimuli = own_set(["item", "text"], rows, windows=[1, 2, 4, 5])
    studies.create_study(SHELL, "study", stimuli, size=16, reference=tiny["en"])
    command("simulate", "study", "--model", tiny["en"])
    command("export", "--study=study", "--out", tmp_path)
    script = 'source("analysis.R"); cat("\\n", nlevels(getME(model, "flist")$item), nobs(model))'
    ran = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert ran.stdout.split()[-2:] == ["5", str(len(table(tmp_path, "responses", condition="shuffled")))]


def test_two_runs_of_one_model_have_labels_of_their_own(new_stimuli, tiny, tmp_path):
    grid = {"items": 3, "distances": (2, 4), "windows": (1, 2, 3), "conditions": ("random",), "span": 12}
    plain = new_stimuli("en", "exp1", **grid)
    sets.make_stimuli(SHELL, "changed", plain.corpus, "exp2-no-marker", **grid)
    for name, seeds in [(plain.name, 1), (plain.name, 2), ("changed", 1)]:
        command("run_model", name, "--model", tiny["en"], f"--seeds={seeds}", "--wait")
    first, second, third = Run.objects.order_by("pk").values_list("pk", flat=True)
    contents.export_runs(SHELL, run_results.finished([first, second, third]), tmp_path / "out")
    command("reanalyse", tmp_path / "out", "--out", tmp_path / "again")

    labels = [f"tiny-en, run {first}", f"tiny-en, run {second}", "tiny-en"]
    for folder in (tmp_path / "out", tmp_path / "again"):
        assert [row["source"] for row in table(folder, "effects", statistic="step")] == labels
        assert [len(table(folder, "deficits", source=label)) for label in labels] == [6, 12, 6]
        against = [row["against"] for row in table(folder, "paired_differences", statistic="step")]
        assert against == [f"{plain.name}, run {first}", f"{plain.name}, run {second}"]
    manifest = json.loads((tmp_path / "out/manifest.json").read_bytes())
    assert [(run["source"], run["seeds"]) for run in manifest["runs"]] == list(zip(labels, [1, 2, 1], strict=True))


def test_one_model_on_two_sets_with_versions_is_told_apart(tiny, tmp_path):
    for name in "ab":
        own_set(["item", "version", "text", "verb"], pairs(), name, windows=[4])
        command("run_model", name, "--model", tiny["en"], "--wait")
    command("export", "--stimuli=a", "--stimuli=b", "--out", tmp_path)
    assert [row["stimuli"] for row in table(tmp_path, "version_differences", window="")] == ["a", "b"]


@pytest.mark.parametrize("kind", ["own", "drawn"])
def test_the_api_names_items_as_the_export_does(new_stimuli, tiny, tmp_path, kind):
    if kind == "own":
        stimuli, expected = own_set(["item", "version", "text", "verb"], pairs()[:4]), ["g0", "g0", "g1", "g1"]
    else:
        design = {"items": 2, "windows": (9, 11), "manipulation": "no-marker", "with_intact": True}
        stimuli, expected = new_stimuli("en", **design), [1, 1, 2, 2]
    api = api_for(researcher("owner"))
    study = api.post("/api/studies/", {"name": "study", "stimuli": stimuli.pk, "size": 8}).json()["id"]
    command("simulate", "study", "--model", tiny["en"])
    command("export", "--study=study", "--out", tmp_path)

    items = api.get(f"/api/stimuli/{stimuli.pk}/items/").json()["results"]
    assert [item["item"] for item in items] == expected
    numbers = {(item["item"], item["version"]): item["number"] for item in items}
    answers = api.get(f"/api/studies/{study}/responses/").json()["results"]
    cloze = api.get(f"/api/studies/{study}/results/").json()["tables"]["cloze"]
    for rows, name, column in [(answers, "responses", "answer"), (cloze, "cloze", "unit")]:
        exported = [(row["item"], row["version"], row[column]) for row in table(tmp_path, name)]
        assert [(str(row["item"]), row["version"], row[column]) for row in rows] == exported
        assert all(row["item_number"] == numbers[row["item"], row["version"]] for row in rows)
