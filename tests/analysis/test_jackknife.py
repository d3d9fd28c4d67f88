from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.science import cells, comparison, jackknife, pooling
from analysis.science.cells import Given, Layout
from benchmarks import pooled
from tests.analysis.populations import BOUNDARY, find, pool, study


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("name", ["divergence", "squared_distance"])
def test_influences_are_those_of_really_leaving_each_answer_out(name, apart):
    layout, people, _ = study({9: 0.7, 11: 0.2}, 0, items=2, size=lambda cell: 3 + cell[0])
    layout = replace(layout, apart=apart)
    given = pool(layout, people).given

    def without(answer):
        cell = layout.items[given.items[answer]], ["normal", "random"][given.conditions[answer]]
        cell += (layout.windows[given.windows[answer]],)
        rest = np.delete(people[cell], people[cell][0].tolist().index(given.values[answer]), axis=1)
        return cells.measure(layout, people | {cell: rest}, getattr(pooling, name)).ravel()

    left_out = np.array([without(answer) for answer in range(len(given.values))])
    is_pooled = (given.conditions == 0) & (not apart)
    groups = np.ravel_multi_index((given.items, given.conditions, np.where(is_pooled, 0, given.windows)), (2, 2, 2))
    expected = np.array([left_out[groups == group].mean(0) for group in groups]) - left_out
    found = jackknife.on_deficits(layout, given, getattr(jackknife, name)).changes.toarray()
    assert np.abs(expected).max() > 0.01
    assert found == pytest.approx(expected, abs=1e-9)


def test_a_rare_answer_raises_the_entropy():
    zeros = np.zeros(4, int)
    given = Given(np.arange(4), zeros, zeros, zeros, np.array([0, 0, 0, 1]))
    found = jackknife.on_entropies(Layout([1], np.zeros(1), [], [0]), given).changes.toarray()[:, 0]
    assert found == pytest.approx(stats.entropy([2, 1]) * np.array([-1, -1, -1, 3]) / 4)


def test_participants_who_differ_give_false_verdicts_over_items_alone_but_not_with_the_jackknife():
    rng = np.random.default_rng(0)
    ((_, alone, crossed),) = pooled.gathered([list(pooled.entropies((12, 64), 1.5, rng)) for _ in range(300)])
    assert np.mean(alone.p() < 0.05) > 0.12
    assert np.mean(crossed.p() < 0.05) < 0.08


def test_every_interval_about_people_widens_when_the_odd_answers_come_from_the_same_people():
    layout, people, model = study(BOUNDARY, 0, items=30, size=lambda cell: 4)
    rng = np.random.default_rng(0)
    for (_item, condition, window), group in people.items():
        group[:] = rng.geometric(0.9, group.shape)
        if (condition, window) == ("random", 11):
            group[0, :2] = 1_000, 1_001
        if (condition, window) == ("random", 8):
            group[:] = 1_000
    same = pool(layout, people, {"model": model})
    dealt = same.given.participants.copy()
    for item in range(30):
        dealt[same.given.items == item] = rng.permutation(dealt[same.given.items == item])
    mixed = same._replace(given=same.given._replace(participants=dealt))

    found = [comparison.compare(own) for own in (same, mixed)]
    places = {
        "effects": {"statistic": "step"},
        "curves": {"window": 11},
        "falls": {"statistic": "10→11"},
        "squared": {"window": 11},
        "floor": {"window": 11},
        "likeness": {"statistic": "agreement"},
    }
    for table, place in [*places.items(), ("effects", {"statistic": "effect"})]:
        wide, narrow = (find(tables[table], source="human", **place) for tables in found)
        assert wide["value"] == narrow["value"]
        assert wide["high"] - wide["low"] > 1.05 * (narrow["high"] - narrow["low"]), table
    wide, narrow = (find(tables["differences"], statistic="step") for tables in found)
    assert wide["high"] - wide["low"] > 1.05 * (narrow["high"] - narrow["low"])
    of_model = [[row for row in tables["effects"] if row["source"] == "model"] for tables in found]
    assert of_model[0] == of_model[1]
