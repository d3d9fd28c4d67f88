"""Models' continuations beside people's answers. The server's replies and the people's answers are made up."""

import json
from collections import Counter

import numpy as np
import pytest
from django.urls import reverse
from scipy import stats

from analysis import continuations
from analysis.science.cells import Codes, Layout
from analysis.science.matching import WrittenAnswers
from analysis.science.study import Options
from analysis.studies import compute
from humanstudy.admin.tabs import url
from humanstudy.coding import coders, corrections
from humanstudy.coding.corrections import Change
from humanstudy.participation import progress
from humanstudy.studies import change_study, create_study
from iwproject.actions import SHELL
from modelruns.models import Run
from tests.analysis.exports.test_export import table
from tests.analysis.test_model_tasks import server  # noqa: F401
from tests.analysis.test_own_items import own_set, pairs
from tests.chat_server import KEY
from tests.dashboard import command
from tests.humanstudy.coding import coded
from tests.humanstudy.coding.coded import BECAUSE, SO

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("no_drawing")]
CHAT = "api:org/chat"


@pytest.fixture
def study(server):  # noqa: F811
    """After `because`, the model says she three times in four. After `so`, it says she, he, and refuses twice."""
    rules = [coded.starts("subject", "she"), coded.starts("object", "he")]
    study = coded.new_study(outcome="subject", coding_rules=rules)
    for answer in ("she left", "he left", "he smiled"):
        coded.give(study, *((item, answer) for item in range(1, 9)))
    replies = {
        True: [{"content": text} for text in ("She left.", "she sang", "**She** won", '"Teh end."')],
        False: [{"content": "she left"}, {"content": "he left"}, {"refusal": "No."}, {"content": "Here it is:"}],
    }
    server.write = lambda content, number: replies[content.endswith("because …")][(number - 1) % 4]
    command("run_model", "own", f"--model={CHAT}", "--samples=4", "--wait")
    return study


def test_a_models_answers_are_corrected_coded_and_exported_like_peoples(study, server, tmp_path, admin_client):  # noqa: F811
    assert "teh end" in admin_client.get(url(study, "corrections"), {"q": "teh", "show": "all"}).text
    corrections.correct(SHELL, study, [Change(None, "teh end", "the end")])
    coder = coded.member(study, "coder")
    coded.code(study, coder, BECAUSE, "the end", "other")
    assert study.distinct_answers.filter(item__number=BECAUSE, text="she left").values_list("count", "model_count")[
        0
    ] == (2, 1)
    change_study(SHELL, study, instructions="Edited since.")
    command("export", "--study", study.name, "--out", out := tmp_path / "out")

    # Only the first item's “the end” was coded, so its share of subjects is 3 of 4 and the other items' 3 of 3.
    means = table(out, "condition_means", source=CHAT)
    assert [(float(row["value"]), row["n"]) for row in means] == [(0.875, "7"), (1, "6"), (0.5, "4"), (0.5, "4")]
    (effect,) = table(out, "factor_effects", source=CHAT, term="relation")
    assert float(effect["value"]) == pytest.approx(0.5 - (0.875 + 1) / 2)
    (counts,) = table(out, "models", source=CHAT)
    names = ("replies", "refusals", "no_continuation", "usable", "uncoded", "unmatched_texts")
    assert [int(counts[name]) for name in names] == [32, 4, 4, 24, 3, 4]
    first = {"item": "1", "version": study.stimuli.items.get(number=BECAUSE).version}
    assert [(row["unit"], row["cloze"]) for row in table(out, "reply_cloze", **first)] == [
        ("she", "0.75"),
        ("the", "0.25"),
    ]
    assert {row["source"] for row in table(out, "likeness")} == {"human", CHAT}
    assert table(out, "category_counts", source=CHAT, category="other", version=first["version"])[0]["count"] == "1"

    last = table(out, "model_replies", relation="explanation", **first)[-1]
    assert [last[name] for name in ("reply", "corrected", "category")] == ['"Teh end."', "the end", "other"]
    (prompt,) = table(out, "model_prompts", **first)
    assert json.loads(prompt["messages"]) in [request["messages"] for request in server.requests]
    written = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert KEY.encode() not in written
    assert server.url.encode() not in written
    report = (out / "report.html").read_text("utf-8")
    assert "These instructions differ from the study" in report
    assert "Of its 32 replies, 4 were refusals, 4 were no continuation, and 24 were usable answers." in report

    command("reanalyse", out, "--out", again := tmp_path / "again")
    for name in ("condition_means", "factor_effects", "likeness", "reply_norms", "cloze_correlations", "models"):
        assert table(again, name) == table(out, name), name
    assert "Answers of chat (API) that are still uncoded: 3 of 24." in (
        admin_client.get(reverse("analysis:study", args=[study.pk])).text
    )
    assert "chat (API)" in admin_client.get(reverse("analysis:item", args=[study.pk, SO])).text


def test_a_withdrawal_keeps_the_correction_and_the_code_that_a_models_answer_needs(study):
    person = coded.give(study, (BECAUSE, "teh end"), (SO, "only mine"))
    corrections.correct(SHELL, study, [Change(1, "teh end", "the end")])
    keys = [coded.key_of(study, BECAUSE, "the end"), coded.key_of(study, SO, "only mine")]
    coders.resolve(SHELL, study, dict.fromkeys(keys, "other"))
    progress.withdraw(person)
    assert study.corrections.count() == 1
    assert [coded.category_of(study, BECAUSE, "the end"), coded.category_of(study, SO, "only mine")] == ["other", None]


def test_a_study_uses_only_runs_with_its_length_limits(study):
    other = create_study(SHELL, "other", study.stimuli, longest=study.longest + 1)
    assert [len(continuations.runs_of(one)) for one in (study, other)] == [1, 0]


def test_entropy_asks_a_base_model_for_continuations_but_never_a_server(study, server, tiny, tmp_path):  # noqa: F811
    change_study(SHELL, study, outcome="", measure="entropy")
    command("run_model", "own", "--model", tiny["en"], "--wait")
    requests = len(server.requests)
    tables = compute(study, Options())["tables"]
    assert Run.objects.filter(kind_name="continuations", model=tiny["en"], state="waiting").count() == 1
    assert len(server.requests) == requests

    # Three of the four answers after `because` are drawn: all she with a chance of 1/4. After `so` there are too few.
    means = [row["value"] for row in tables["condition_means"] if row["source"] == CHAT]
    assert means[:2] == pytest.approx([0.75 * stats.entropy([2, 1])] * 2, abs=0.05)
    assert means[2:] == [None, None]


def test_a_model_is_matched_to_people_in_a_study_with_windows(server, tiny, tmp_path):  # noqa: F811
    stimuli = own_set(
        ["item", "text"], [[label, text] for label, version, text, _ in pairs() if version == "comma"], windows=[4]
    )
    study = create_study(SHELL, "study", stimuli, measure="js")
    intact = set(stimuli.items.filter(prompts__window=None).values_list("prompts__text", flat=True))
    server.write = lambda content, number: {"content": "boat" if content.split("\n")[-1][:-2] in intact else "road"}
    command("run_model", "own", f"--model={CHAT}", "--samples=2", "--wait")
    condition = study.conditions[0]
    lines = [
        f"{shown}{person},{item.label},{shown},4,boat"
        for shown in ("normal", condition)
        for person in range(2)
        for item in stimuli.items.all()
    ]
    (tmp_path / "answers.csv").write_text("\n".join(["participant,item,condition,window,answer", *lines]))
    command("import_responses", "study", tmp_path / "answers.csv")
    command("export", "--study=study", "--out", out := tmp_path / "out")
    deficits = {row["source"]: float(row["deficit"]) for row in table(out, "deficits", condition=condition)}
    assert deficits == pytest.approx({"human": 0, CHAT: np.log(2)})

    change_study(SHELL, study, measure="surprisal", reference=str(tiny["en"]))
    command("export", "--study=study", "--out", scored := tmp_path / "scored")
    assert {row["unit"] for row in table(scored, "reference")} == {"boat", "road"}


def test_written_answers_are_drawn_without_replacement_or_not_at_all():
    layout, codes = Layout([1, 2], np.zeros(2), [], [0]), Codes()
    written = [((1, "normal", 0), unit) for unit in "aab"] + [((2, "normal", 0), "a")]
    drawn = WrittenAnswers(layout, written, codes, 0).answer(dict.fromkeys(layout.cells(), 3), np.random.default_rng(0))
    assert all(Counter(repeat) == {codes["a"]: 2, codes["b"]: 1} for repeat in drawn[1, "normal", 0].tolist())
    assert drawn[2, "normal", 0].size == 0
