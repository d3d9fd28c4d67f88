from collections import Counter

import pytest

from humanstudy import responses
from humanstudy.models import Earning
from humanstudy.participation import simulated_people
from humanstudy.studies import create_study, open_study
from iwproject.actions import SHELL
from iwproject.errors import Refusal


def echo(trials):
    return [f"{item} {condition} {window}" for item, condition, window in trials]


def test_the_papers_design_is_filled_with_equal_lists(new_stimuli):
    study = create_study(SHELL, "paper", new_stimuli("en"))
    simulated_people.fill(SHELL, study, "gpt2", echo)

    rows = responses.responses(study)
    assert all(row.included and row.answer == f"{row.item} {row.condition} {row.window}" for row in rows)
    assert Counter(row.list for row in rows) == dict.fromkeys(range(1, 11), 500)
    assert set(Counter((row.participant, row.window) for row in rows).values()) == {10}
    assert set(Counter((row.participant, row.condition) for row in rows).values()) == {25}
    assert len({(row.participant, row.item) for row in rows}) == 5_000
    assert len({tuple(row.item for row in rows[start : start + 50]) for start in range(0, 5_000, 50)}) == 100
    assert responses.responses(study, item=7) == [row for row in rows if row.item == 7]
    assert study.is_complete
    assert responses.flow(study)["included"] == len(responses.participants(study)) == 100
    assert not Earning.objects.exists()


def test_a_refill_replaces_the_answers_and_the_study_never_opens(new_stimuli):
    study = create_study(SHELL, "small", new_stimuli("en", items=10), size=10)
    simulated_people.fill(SHELL, study, "first", echo)
    before = responses.fingerprint(study)
    simulated_people.fill(SHELL, study, "second", lambda trials: ["word"] * len(trials))

    assert [row.answer for row in responses.responses(study)] == ["word"] * 100
    assert responses.fingerprint(study) != before
    with pytest.raises(Refusal, match="is simulated"):
        open_study(SHELL, study)
