"""The small files that 0.3.0 misread, and the Mechanical Turk file of Peelle et al. (2020)."""

import csv
from collections import Counter

import pytest

from humanstudy import responses
from humanstudy.imports import exclusions
from humanstudy.imports.choices import Choices, OpenQuestion
from humanstudy.imports.imported_answers import import_responses
from iwproject.actions import SHELL
from stimuli.science import answers
from tests import texts
from tests.humanstudy.imports.surveys import stored, study_of

ONE = {"1": "cow", "2": "spoon", "10": "bed"}
TWO = {"1": "goat", "2": "fork", "10": "sleep"}


def load(items, name, language="en", **choices):
    with texts.shared(f"inputs/{items}.csv").open(encoding="utf-8") as file:
        columns, *rows = csv.reader(file)
    study = study_of(columns, rows, language=language)
    path = texts.shared(f"inputs/{name}.csv")
    import_responses(SHELL, study, path.read_bytes(), path.name, Choices(**choices))
    return study


@pytest.mark.parametrize(
    ("name", "included"),
    [
        ("q-loop-positions", [ONE, TWO]),
        ("q-padded", [ONE, TWO]),
        ("q-same-name", [ONE, TWO]),
        ("q-two-headers", [ONE]),
        ("q-preview", [ONE]),
        ("q-german", [ONE]),
        ("na", [{"1": "cow"}, *[{"1": ""}] * 4]),
    ],
)
def test_answers_land_on_their_sentences(db, name, included):
    assert stored(load("own/items", f"own/{name}")) == included


def test_versions_and_wenjuanxing(db):
    versions = load("own/items-versions", "own/q-versions")
    assert stored(versions) == [{"1 a": "cow", "2 b": "rake"}, {"1 b": "fence", "2 a": "spoon"}]
    assert stored(load("own/zh-items", "own/zh-wjx", "zh")) == [{"1": "电视"}, {"1": ""}]


def test_two_questions_in_a_loop_are_asked_about(db):
    with pytest.raises(OpenQuestion, match="Which of the questions “Q5”, “Q6”") as asked:
        load("own/items", "own/q-loop")
    assert asked.value.answers == [("questions", "{item}_Q5"), ("questions", "{item}_Q6")]
    assert stored(load("own/items", "own/q-loop", questions=["{item}_Q5"])) == [ONE]


def test_peelles_answers_find_their_sentences_among_all_3085(db):
    norms = texts.shared("data/studies/peelle/published-norms.tsv")
    sentences = [line.partition("\t")[0] for line in norms.read_text().splitlines()[1:]]
    study = study_of(["item", "text"], list(enumerate(reversed(sentences), 1)))
    path = norms.with_name("mturk-35.csv")

    account = import_responses(SHELL, study, path.read_bytes(), path.name)

    with path.open() as file:
        rows = list(csv.DictReader(file))
    labels = {sentence: str(len(sentences) - place) for place, sentence in enumerate(sentences)}
    expected = [
        {labels[row[f"Input.sentence{n:02}"]]: row[f"Answer.sentence{n:02}"].strip() for n in range(1, 36)}
        for row in rows
    ]
    missing = ("{}", "N/A", "n/a", "NA")
    assert stored(study) == [{item: "" if a in missing else a for item, a in row.items()} for row in expected]
    assert "Items with answers in this file: 35 of 3,085." in account.notes

    ids = exclusions.ids_in(norms.with_name("excluded-workers.txt").read_text())
    assert exclusions.exclude_imported(SHELL, study, ids, "As published").excluded == 2
    assert responses.flow(study)["included"] == 103


def test_answers_with_gaps_and_without_windows(new_study):
    gaps, by_item = new_study(), new_study()
    for study, name in ((gaps, "answers-with-gaps.csv"), (by_item, "answers-by-item.csv")):
        import_responses(SHELL, study, texts.shared(f"inputs/{name}").read_bytes(), name)
    assert sorted(answers.unit(row.answer, "en") or "" for row in responses.responses(gaps)) == [
        *[""] * 5,
        *["don't", "don't", "the"],
    ]
    assert set(Counter((row.item, row.window) for row in responses.responses(by_item)).values()) == {2}
