"""Going through passages, guessing each word and then being shown it."""

import re
from itertools import groupby

import pytest

from humanstudy import studies
from humanstudy.participation import method
from humanstudy.wording import translating
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from tests.analysis.test_own_items import own_set
from tests.humanstudy.people import join, work

PASSAGES = ["Aardvarks burrow, badgers tunnel.", "Cormorants dive quietly underwater.", "Egrets wade."]
WORDS = {word.strip(",.") for passage in PASSAGES for word in passage.split()}


@pytest.fixture
def passages(db):
    return own_set(["item", "text"], list(enumerate(PASSAGES, 1)), every_word=True)


def opened(passages, **settings):
    study = studies.create_study(SHELL, "s", passages, **{"practice": 0} | settings)
    studies.open_study(SHELL, study)
    return study


def words_in(response):
    return WORDS & set(re.findall(r"\w+", response.text))


@pytest.mark.parametrize("javascript", [True, False])
def test_each_word_is_shown_after_its_guess_and_never_before(passages, client, javascript):
    person = join(opened(passages, checks=2, practice=2))

    def send(step, answer):
        if javascript:
            return client.post(f"{person.path}answer/", {"step": step, "answer": answer}, "application/json")
        return client.post(person.path, {"page": "trials", "step": step, "answer": answer}, follow=True)

    seen = set()
    for trial in person.trials.order_by("step"):
        if trial.prompt:
            seen |= set(re.findall(r"\w+", trial.prompt.text))
        # A reload, a refused answer, an answer to a later trial and a second one to an earlier trial.
        early = [client.get(person.path), send(trial.step, "far too many"), send(trial.step + 1, "x"), send(1, "")]
        if trial.step > 1:
            early.append(send(trial.step - 1, "other"))
        assert set().union(*map(words_in, early)) <= seen

        reply = send(trial.step, f"guess{trial.step}")
        word = trial.prompt.item.next_word if trial.prompt else trial.expected
        if trial.kind == "check":
            assert "<mark>" not in client.get(person.path).text
            continue
        assert f"<mark>{word}</mark>" in client.get(person.path).text
        if javascript and reply.json()["trial"]:
            revealed = reply.json()["trial"]["revealed"]
            assert (revealed["guess"], revealed["word"]) == (f"guess{trial.step}", word)
        seen.add(word.strip(",."))
    person.refresh_from_db()
    assert (seen >= WORDS, person.progress) == (True, "finished")


def test_no_check_breaks_a_passage(passages):
    study = opened(passages, checks=5)
    trials = join(study).trials.order_by("step").values_list("prompt__item__passage", flat=True)
    assert sorted(passage for passage, _words in groupby(trials) if passage) == [1, 2, 3]


def test_the_study_asks_for_one_word_in_whole_passages(passages):
    with pytest.raises(Refusal, match="suits this stimulus set: word-by-word"):
        studies.create_study(SHELL, "s", passages, paradigm="norms")
    with pytest.raises(Refusal, match="asks for one word"):
        studies.create_study(SHELL, "s", passages, whole_continuations=True)
    study = opened(passages, trials=4, size=2)
    assert method.sentences(study)[0] == "The design had 2 lists of 1 to 2 passages (3 to 4 trials)."
    assert work(join(study), seconds=1).flags == ""
    assert work(join(study), seconds=0).flags == "fast"


@pytest.mark.parametrize("language", ["en", "zh", "de", "es"])
def test_the_practice_passage_grows_by_each_true_word(language):
    lines = [line.split(" | ") for line in translating.template("practice", language, ("word-by-word",)).splitlines()]
    grown = [f"{text}{'' if language == 'zh' else ' '}{word}" for text, word in lines]
    assert [text for text, _word in lines[1:]] == grown[:-1]
