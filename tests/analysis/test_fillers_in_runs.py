"""A model scores fillers and practice items, but they are in none of its results."""

import pytest

from tests.analysis.exports.test_export import table
from tests.analysis.test_own_items import own_set, pairs
from tests.dashboard import command

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("no_drawing")]


def test_a_filler_changes_no_result_of_a_run(tiny, tmp_path):
    def differences(folder):
        return [float(row["value"]) for row in table(tmp_path / folder, "version_differences")]

    filler = ["f", "filler", "The young teacher opened the small green", ""]
    for name, rows in {"plain": pairs(), "filled": [filler, *pairs()]}.items():
        own_set(["item", "version", "text", "verb"], rows, name, windows=[4])
        command("run_model", name, "--model", tiny["en"], "--wait")
        command("export", "--stimuli", name, "--out", tmp_path / name)
    command("reanalyse", tmp_path / "filled", "--out", tmp_path / "again")
    assert differences("plain")
    assert differences("again") == differences("filled") == pytest.approx(differences("plain"), rel=1e-3)
