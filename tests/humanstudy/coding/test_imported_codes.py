import pytest

from humanstudy.coding import account, coders
from humanstudy.coding.imported_codes import import_codes
from humanstudy.models import Decision
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from tests.dashboard import command
from tests.humanstudy.coding.coded import ANNOYED, BECAUSE, FILLER, SO, category_of, give, key_of, new_study


def answered(**settings):
    study = new_study(**settings)
    give(study, (BECAUSE, "She sang."), (ANNOYED, "he left"), (FILLER, "went out"))
    give(study, (SO, "she sang"))
    return study


def imported(study, *rows, header="item,answer,category,relation", coder="Ann", **options):
    return import_codes(SHELL, study, "\n".join([header, *rows]).encode(), "codes.csv", coder, **options)


def test_the_command_takes_categories_from_the_file_and_names_unused_rows(db, tmp_path):
    study = answered(categories=[])
    rows = ["Item;Answer;Category", "01;she sang;Subject", "2.0;HE LEFT.;object", "2;we left;odd", "f1;went out;odd"]
    (tmp_path / "codes.csv").write_text("\n".join([*rows, "2;he left;", "2;he left;NA"]))
    assert command("import_codes", study.name, tmp_path / "codes.csv", "--coder", "Ann").strip() == (
        "Distinct answers that Ann coded in this file: 3. New categories: Subject, object. These rows were not used: "
        "nobody gave this answer to this item, or it is not counted (4); fillers and practice items are not coded (5); "
        "no category (6–7)."
    )
    assert [category_of(study, item, "she sang") for item in (BECAUSE, SO)] == ["Subject", "Subject"]
    assert not study.distinct_answers.filter(text="we left").exists()


@pytest.mark.parametrize("column", ["Relation", "version"])
def test_a_row_that_names_a_version_outranks_one_that_does_not(db, column):
    study = answered()
    level = "Consequence" if column == "Relation" else "consequence · stimulus"
    imported(study, f"1,she sang,other,{level}", "1,she sang,subject,", header=f"item,answer,category,{column}")
    assert [category_of(study, item, "she sang") for item in (BECAUSE, SO)] == ["subject", "other"]


@pytest.mark.parametrize(
    ("row", "told"),
    [
        ("7,he left,object,", r"there is no item “7” \(3\)"),
        ("2,he left,objct,", r"no category “objct”.* \(3\)"),
        ("2,he left,object,contrast", r"no version with “contrast” in the column relation \(3\)"),
        ("1,She sang.,other,", r"different categories.* \(2–3\)"),
    ],
)
def test_a_row_at_fault_stops_the_whole_file(db, row, told):
    study = answered()
    with pytest.raises(Refusal, match=told):
        imported(study, "1,she sang,subject,", row)
    assert (Decision.objects.count(), study.coders.count()) == (0, 0)


def test_a_second_file_replaces_only_its_coders_open_decisions(db):
    study = answered()
    imported(study, "1,she sang,subject,", "2,he left,object,")
    both = ["1,she sang,subject,ben", "2,he left,unclear,ben", "2,he left,object,ann"]
    imported(study, *both, header="item,answer,category,coder", coder="Ben", add_categories=True)
    coders.resolve(SHELL, study, {key_of(study, ANNOYED, "he left"): "object"})
    outcome = imported(study, "1,she sang,other,consequence", "2,he left,object,", coder="BEN")
    assert (outcome.stored, outcome.changed, outcome.settled) == (1, 1, 1)
    assert [(pair.second.name, *pair.agreement[:2]) for pair in account.agreements(study)] == [("Ben", 3, 1)]
    assert (
        "Coder Ann coded 3 distinct answers elsewhere, in a way that iwlab does not know."
        in account.record(study).method
    )
    assert "coding page" not in " ".join(account.record(study).method)
