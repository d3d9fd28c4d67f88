import csv
import statistics

import pytest

from humanstudy.payments import money
from humanstudy.studies import create_study
from iwproject.actions import SHELL
from tests import texts


@pytest.mark.parametrize(
    ("design", "settings", "minutes", "fee"),
    [
        # A trial takes 23.1 seconds to read, 2 to think and 2.8 to type.
        ({}, {}, 26, 400),
        ({"span": 30}, {}, 12, 200),
        ({"span": 30}, {"shortest": 5, "longest": 20}, 20, 300),
        ({"conditions": ["window-only"]}, {}, 17, 300),
    ],
)
def test_time_and_fee_follow_the_reading_and_the_writing(new_stimuli, design, settings, minutes, fee):
    study = create_study(SHELL, "study", new_stimuli("en", **design), **settings)
    assert (study.trials, study.minutes, study.fee) == (50, minutes, fee)


def test_the_rates_give_the_time_that_a_real_cloze_study_took():
    with texts.shared("data/studies/peelle/mturk-35.csv").open(encoding="utf-8-sig") as file:
        people = list(csv.DictReader(file))
    words = [len(text.split()) - 1 for column, text in people[0].items() if column.startswith("Input.")]
    median = statistics.median(int(person["WorkTimeInSeconds"]) for person in people) / 60
    assert money.usual_minutes(len(words), statistics.mean(words), 1, 1) == pytest.approx(median, abs=0.6)
