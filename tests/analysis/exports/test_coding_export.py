import csv

import pytest

from analysis import studies
from analysis.exports import contents, inputs
from humanstudy.coding import coders
from humanstudy.coding.imported_codes import import_codes
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from tests.humanstudy.coding.coded import BECAUSE, FILLER, code, give, key_of, member, new_study, starts


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_export_has_every_decision_and_says_how_coding_was_done(db, tmp_path):
    study = new_study(coding_rules=[starts("subject", "she", "Nora")], outcome="subject")
    texts = ["tom sang", "it rained", "her dog sang", "his dog sang", "we left"]
    for text in [*texts, "she sang", "She sang.", "nobody came"]:
        give(study, (BECAUSE, text), (FILLER, "she left"))
    ann, ben = member(study, "ann"), member(study, "ben", "owner")
    choices = ["object object", "other other", "subject other", "object other", "other other"]
    for text, both in zip(texts, choices, strict=True):
        for coder, category in zip((ann, ben), both.split(), strict=True):
            code(study, coder, BECAUSE, text, category)
    coders.resolve(ben.user, study, {key_of(study, BECAUSE, "her dog sang"): "subject"})
    with pytest.raises(Refusal, match="has settled"):
        code(study, ben, BECAUSE, "her dog sang", "subject")

    contents.export_study(SHELL, study, tmp_path / "out")
    critical = [row["category"] for row in table(tmp_path / "out/responses.csv") if row["item"] == "1"]
    assert critical == ["object", "other", "subject", "", "other", "subject", "subject", ""]
    decisions = table(tmp_path / "out/coding_decisions.csv")
    assert len(decisions) == 5 + 5 + 1 + 1
    assert [(row["coder"], row["way"], row["category"]) for row in decisions if row["answer"] == "her dog sang"] == [
        ("ann", "blind", "subject"),
        ("ben", "page", "other"),
        ("ben", "resolution", "subject"),
    ]
    report = (tmp_path / "out/report.html").read_text()
    # Chance agreement is (2 × 1 + 2 × 4) / 25 = 0.4, so kappa is (0.6 − 0.4) / (1 − 0.4).
    for sentence in (
        "gave 8 usable answers",
        "which left 7 distinct answers",
        "A rule gave the category “subject” to 1 distinct answer (2 answers) that started with “she” or “Nora”.",
        "agreed on 3 of the 5 distinct answers that both coded (60.0%; Cohen&#x27;s κ = 0.33)",
        "coders had disagreed on 1 of these",
        "No category had been given to 2 distinct answers (2 answers), including 1 on which coders still disagreed.",
    ):
        assert sentence in report

    inputs.reanalyse(tmp_path / "out", tmp_path / "again")
    means = table(tmp_path / "out/condition_means.csv")
    assert [row["value"] for row in means if row["n"] == "6"] == ["0.5"]
    assert table(tmp_path / "again/condition_means.csv") == means

    copied = import_codes(SHELL, study, (tmp_path / "out/responses.csv").read_bytes(), "responses.csv", "Cem")
    assert copied.stored == 5


def test_an_export_is_refused_if_a_decision_came_after_its_results(db, tmp_path, monkeypatch):
    study = new_study()
    give(study, (BECAUSE, "she sang"))
    compute = studies.compute

    def compute_then_code(*arguments):
        content = compute(*arguments)
        code(study, member(study, "ann"), BECAUSE, "she sang", "subject")
        return content

    monkeypatch.setattr(studies, "compute", compute_then_code)
    with pytest.raises(Refusal, match="coded meanwhile"):
        contents.export_study(SHELL, study, tmp_path / "out")
    assert not (tmp_path / "out/responses.csv").exists()
