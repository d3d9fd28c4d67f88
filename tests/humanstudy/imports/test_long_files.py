"""Files with a row for each answer or event. The sentences and the answers are made up."""

import pytest

from humanstudy.imports.choices import OpenQuestion
from tests.humanstudy.imports.surveys import BAKER, CAT, ITEMS, load, preview, stored, study_of

pytestmark = pytest.mark.django_db

PCIBEX_COLUMNS = [
    *("Results reception time", "MD5 hash of participant's IP address", "Controller name", "Order number of item"),
    *("Inner element number", "Label", "Latin Square Group", "PennElementType", "PennElementName", "Parameter"),
    *("Value", "EventTime", "Comments"),
]


@pytest.fixture
def study():
    return study_of(["item", "text"], ITEMS)


@pytest.fixture
def versions():
    rows = [[1, "hot", BAKER], [1, "cold", "The chef sliced the"], [2, "hot", CAT], [2, "cold", "The dog slept on the"]]
    return study_of(["item", "version", "text"], rows)


def pcibex(time, *trials):
    start = f"{time},5d41402abc4b2a76,PennController,7,0"
    lines = ["#", "# Results on Monday March 02 2026", "# Columns below this comment are as follows:"]
    lines += [f"# {number}. {name}." for number, name in enumerate(PCIBEX_COLUMNS, 1)]
    lines += [f"{start},welcome,NULL,TextInput,name,Final,Ann,1,NULL", "# 13. item.", "# 14. cond.", "# 15. Comments."]
    for item, version, answer in trials:
        events = ["PennController,1,_Trial_,Start", f"TextInput,box,EnterReturn,{answer}"]
        events += [f"TextInput,box,Final,{answer}", "TextInput,box,First,", "PennController,1,_Trial_,End"]
        lines += [f"{start},main,NULL,{event},1,{item},{version},NULL" for event in events]
    return "\n".join([*lines, ""]).encode()


def test_pcibex_people_at_one_address_are_told_apart_and_its_hash_is_not_stored(versions):
    data = pcibex(1772445600, (1, "hot", 'bread%2C "warm'), (2, "cold", "")) + pcibex(1772449999, (1, "cold", "ham"))
    choices = {"participant": PCIBEX_COLUMNS[1], "item": "item", "answer": "Value"}
    assert preview(versions, data, **choices).remedies == [["factors", "COLUMN"]]
    account = load(versions, data, factors=["cond"], **choices)
    assert sorted(stored(versions), key=len) == [{"1 cold": "ham"}, {"1 hot": 'bread, "warm', "2 cold": ""}]
    assert [(rows["reason"], rows["count"]) for rows in account.unread_rows] == [("no answer to an item", 14)]
    assert not versions.participants.filter(recruiter_id__contains="5d41402a").exists()
    assert load(versions, data, factors=["cond"]).added == 0


def test_jspsych_files_that_were_joined_keep_their_own_column_orders(study):
    rows = [
        ["trial_type", "trial_index", "rt", "sentence", "response"],
        ["html-keyboard-response", 0, 812, BAKER, " "],
        ["survey-text", 1, 1530, f"<p>{BAKER} ...</p>", '{"Q0":"loaf"}'],
        ["survey-text", 2, 900, "", '{"age":"31"}'],
        ["response", "sentence", "trial_type", "trial_index", "rt"],
        ['["mat"]', f"{CAT} %%.", "cloze", 0, 2210],
    ]
    unread = load(study, rows, item="sentence", answer="response").unread_rows
    assert {one["reason"]: one["rows"] for one in unread} == {"no answer to an item": "2, 4", "a title or header": "5"}
    assert sorted(stored(study), key=str) == [{"1": "loaf"}, {"2": "mat"}]


def test_a_jspsych_page_with_two_boxes_is_asked_about(study):
    rows = [["subject", "trial_type", "item", "response"], ["s", "survey-text", 1, '{"word":"loaf","sure":"yes"}']]
    with pytest.raises(OpenQuestion, match="“word”, “sure”"):
        load(study, rows)
    load(study, rows, questions=["word"])
    assert stored(study) == [{"1": "loaf"}]


@pytest.mark.parametrize(
    ("kinds", "typed", "clicked"),
    [
        (["Zone Type"], ["response_text_entry"], ["continue_button"]),
        (["Response Type", "Component Name"], ["response", "Text Entry"], ["action", "Text Entry"]),
    ],
)
def test_gorilla_counts_typed_responses_of_people_who_completed(versions, kinds, typed, clicked):
    rows = [["Event Index", "Participant Private ID", "Participant Status", *kinds, "Response"]]
    rows[0] += ["Spreadsheet: item", "Spreadsheet: condition", "Spreadsheet: ANSWER"]
    for person, status in enumerate(["complete", "live", "rejectedManual"]):
        rows.append([1, person, status, *clicked, "lo", 1, "Cold", "bread"])
        rows.append([2, person, status, *typed, "loaf", 1, "Cold", "bread"])
    load(versions, [*rows, ["END OF FILE"]])
    assert (stored(versions), versions.participants.count()) == ([{"1 cold": "loaf"}], 2)


def test_a_first_row_with_a_sentence_is_not_taken_for_qualtrics_question_row(study):
    rows = [["who", "sentence", "said"], ["a", BAKER, "loaf"], ["a", "A sentence of another study", "mat"]]
    assert preview(study, rows).remedies[0] == ["item", "COLUMN"]


def test_marks_for_missing_answers_are_not_words_but_words_like_them_are(study):
    given = ["NA", "N/A", "-99", "#N/A", "na", "Na", "none", "None", "null", "nan"]
    account = load(study, [["participant", "item", "answer"], *([n, 1, answer] for n, answer in enumerate(given))])
    assert [person["1"] for person in stored(study)] == ["", "", "", "", *given[4:]]
    assert account.added == 6


def test_repeats_unknown_items_and_reused_ids_each_have_a_remedy(study):
    rows = [["who", "what", "said"], ["1", "1", "loaf"], ["1", "1", "ham"], ["1", "9", "private words"]]
    columns = {"participant": "who", "item": "what", "answer": "said"}
    with pytest.raises(OpenQuestion) as refusal:
        load(study, rows, **columns)
    assert "private" not in str(refusal.value)
    assert {choice for choice, _value in refusal.value.answers} == {"keep_first", "ties", "skip_untied"}
    load(study, rows, keep_first=True, skip_untied=True, **columns)

    others = [rows[0], rows[2]]
    assert preview(study, others, **columns).remedies == [["prefix", "TEXT"]]
    load(study, others, prefix="b", **columns)
    assert stored(study) == [{"1": "loaf"}, {"1": "ham"}]


def test_a_file_that_numbers_the_sentences_differently_is_not_tied_by_its_numbers(study):
    rows = [["participant", "item", "sent", "answer"], ["p1", 1, f"{CAT} ___.", "mat"], ["p1", 2, BAKER, "loaf"]]
    with pytest.raises(OpenQuestion, match=r"the text of another.* \(2–3\)"):
        load(study, rows)
    load(study, rows, item="sent")
    assert stored(study) == [{"1": "loaf", "2": "mat"}]


def test_a_rows_text_may_go_on_into_that_of_a_longer_item(study):
    load(study, [["participant", "item", "whole", "answer"], ["p1", 1, f"{BAKER} fresh loaf.", "fresh"]])
    assert stored(study) == [{"1": "fresh"}]


def test_a_row_with_the_text_of_another_version_is_refused(versions):
    rows = [["participant", "item", "version", "text", "answer"], ["p1", 1, "cold", BAKER, "loaf"]]
    assert "the label of one item but the text of another" in preview(versions, rows).problem


def test_an_answer_that_repeats_its_text_is_stored_without_it(study):
    typed = [f"{BAKER} loaf.", f"{BAKER.lower()}... rye bread", BAKER, f"{BAKER}me park", "the baker"]
    rows = [["participant", "item", "answer"], *([f"p{number}", 1, one] for number, one in enumerate(typed))]
    account = load(study, rows)
    answers = study.participants.order_by("number").values_list("trials__answer", flat=True)
    assert list(answers) == ["loaf.", "rye bread", "", *typed[3:]]
    assert "Answers that begin by repeating their item's text, and are stored without it: 3." in account.notes
    assert load(study, rows).people == 0


def test_a_column_of_times_is_pointed_out(study):
    account = preview(study, [["participant", "item", "rt"], ["p1", 1, 512], ["p1", 2, 730.5]], answer="rt")
    assert "Answers that are only a number, as a rating or a time would be: 2." in account.notes
