"""`iwlab surprisal` and `iwlab.surprisal()`. The probabilities themselves are checked in tests/modelruns."""

import csv
import math

import pytest

import iwlab
from analysis.surprisal_command import surprisal as command
from tests import texts
from tests.modelruns.reference import from_hub
from tests.modelruns.test_given_texts import MODEL, Plain


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_role_88_gets_a_surprisal_for_both_versions_of_every_item(tmp_path):
    sheet = texts.shared("data/studies/role/ROLE-88.tsv")
    command(
        [str(sheet), f"--model={from_hub(MODEL)}", "--language=en", "--precision=float32", f"--out={tmp_path}/o.csv"]
    )
    rows = rows_of(tmp_path / "o.csv")
    assert len({row["item"] for row in rows if float(row["surprisal"]) > 0}) == 88
    plain, (prompt, target) = Plain(MODEL), (rows[1]["context"], " " + rows[1]["target"])
    expected = plain.tokens(prompt, target) * plain.end(prompt + target) / plain.end(prompt)
    assert float(rows[1]["probability"]) == pytest.approx(expected, rel=0.005)


def test_the_sheets_own_columns_come_back_as_they_were(tiny, tmp_path):
    (tmp_path / "in.csv").write_text(
        "No;Sentence;Word;surprisal;z\n007;The old farmer carried a ____.;teacher|farmer;1.10;-0.50\n8;The old;;;=1\n"
    )
    command(
        [f"{tmp_path}/in.csv", f"--model={tiny['en']}", "--language=en", "--target=word", f"--out={tmp_path}/o.csv"]
    )
    first, second = rows_of(tmp_path / "o.csv")
    assert list(first.items())[:5] == [
        *[("No", "007"), ("Sentence", "The old farmer carried a ____."), ("Word", "teacher|farmer")],
        *[("own_surprisal", "1.10"), ("z", "-0.50")],
    ]
    alone = iwlab.surprisal([{"text": "The old farmer carried a", "target": "farmer"}], tiny["en"], language="en")
    assert float(first["surprisal_2"]) == pytest.approx(alone[0]["surprisal"], abs=1e-4)
    assert float(first["probability"]) == pytest.approx(sum(math.exp(-float(first[f"surprisal_{n}"])) for n in "12"))
    assert (second["z"], second["surprisal"]) == ("'=1", "")


def test_every_word_is_scored_after_all_that_precedes_it(tiny):
    rows = iwlab.surprisal(["The old farmer. The teacher"], tiny["en"], language="en", every_word=True)
    assert [f"{row['position']} {row['word']}" for row in rows] == ["1 The", "2 old", "3 farmer", "4 The", "5 teacher"]
    (last,) = iwlab.surprisal([{"text": "The old farmer. The", "target": "teacher"}], tiny["en"], language="en")
    assert (rows[0]["surprisal"], rows[-1]["surprisal"]) == (None, pytest.approx(last["surprisal"], abs=1e-4))


@pytest.mark.parametrize(
    ("sheet", "out", "told"),
    [
        ("text\nThe old", "o.csv", "no column of targets"),
        ("text,target\nThe ___ went home,cow", "o.csv", r"blank in mid-sentence .* \(2\)"),
        ("text,target\nThe,cow", "in.csv", "the sheet itself"),
        ("text,target\nThe,cow", "o.txt", "ends in .csv or .xlsx"),
    ],
)
def test_a_fault_is_told_before_a_model_is_looked_for(tmp_path, sheet, out, told):
    (tmp_path / "in.csv").write_text(sheet)
    with pytest.raises(iwlab.Refusal, match=told):
        command([f"{tmp_path}/in.csv", f"--model={tmp_path}/none", "--language=en", f"--out={tmp_path}/{out}"])
