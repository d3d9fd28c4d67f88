import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.science.crossed import CellMeans
from benchmarks import crossed, mixed_models
from benchmarks.crossed import Slopes
from tests import texts


def simulated(name, participants, items, slopes, count=1):
    design = crossed.design(name, participants, items)
    return design, crossed.answers(design, slopes, count, np.random.default_rng(0))


def test_without_participants_contrasts_are_scipys_paired_and_welch_tests():
    a, b = np.random.default_rng(0).normal(size=(2, 9)) * [[1], [3]]
    paired = CellMeans([*a, *b], np.repeat([0, 1], 9), [*range(9)] * 2)
    apart = CellMeans([*a[:4], *b], np.repeat([0, 1], [4, 9]), range(13))
    for means, test in [(paired, stats.ttest_rel(a, b)), (apart, stats.ttest_ind(a[:4], b, equal_var=False))]:
        found = means.contrast([1, -1]).columns()
        assert [found["low"], found["high"], found["p"]] == pytest.approx([*test.confidence_interval(), test.pvalue])
        assert means.joint([[1, -1]]).p() == pytest.approx(test.pvalue)


def test_without_participants_the_joint_test_is_hotellings():
    values = np.random.default_rng(0).normal(size=(10, 3))
    item, cell = np.indices(values.shape).reshape(2, -1)
    differences = values[:, 1:] - values[:, :1]
    squared = 10 * differences.mean(0) @ np.linalg.inv(np.cov(differences.T)) @ differences.mean(0)
    test = CellMeans(values.ravel(), cell, item).joint([[-1, 1, 0], [-1, 0, 1]])
    assert test == pytest.approx((squared * 8 / (2 * 9), 2, 8))


def test_a_mean_of_a_full_table_has_the_variance_and_freedom_of_the_quasi_f_ratio():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(12, 8)) + rng.normal(size=(12, 1)) + rng.normal(size=8)
    people, items = 8 * table.mean(1).var(ddof=1), 12 * table.mean(0).var(ddof=1)
    residual = np.square(table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()).sum() / 77
    total = people + items - residual
    person, item = np.indices(table.shape).reshape(2, -1)
    found = CellMeans(table.ravel(), 0 * item, item, person).contrast([1])
    assert found.error**2 == pytest.approx(total / 96)
    assert found.freedom == pytest.approx(total**2 / (people**2 / 11 + items**2 / 7 + residual**2 / 77))


def test_the_standard_error_and_freedom_are_near_those_of_lmertests_maximal_model():
    if not shutil.which("Rscript"):
        texts.lacking("R with lmerTest")
    design, values = simulated("two levels", 24, 16, Slopes(0.7, 0.5), 3)
    ours, theirs = design.means(values).contrast([1, -1]), mixed_models.in_r(mixed_models.MAXIMAL_MODEL, design, values)
    assert ours.value == pytest.approx(theirs.value, abs=1e-6)
    assert ours.error == pytest.approx(theirs.error, rel=0.08)
    assert ours.freedom == pytest.approx(theirs.freedom, rel=0.2)


@pytest.mark.parametrize("name", crossed.DESIGNS)
def test_slopes_of_participants_give_no_false_verdicts_and_a_planted_effect_is_found(name):
    design, values = simulated(name, 12, 24, Slopes(0.7, 0.3), 1_000)
    assert 0.02 < np.mean(design.means(values).joint(design.contrasts).p() < 0.05) < 0.07
    planted = values[:50] + design.contrasts[0, design.cells]
    assert np.mean(design.means(planted).joint(design.contrasts).p() < 0.05) > 0.8


def test_the_same_studies_are_often_false_over_items_alone():
    design, values = simulated("2 × 2, main effect", 12, 24, Slopes(0.7, 0.3), 1_000)
    assert np.mean(CellMeans(values, design.cells, design.items).joint(design.contrasts).p() < 0.05) > 0.15


def test_levels_that_cancel_in_a_latin_square_do_not_widen_the_interval():
    design, (values,) = simulated("2 × 2, main effect", 12, 8, Slopes(0.3, 0.3))
    shifted = values + 5 * design.participants + 3 * design.items**2
    before, after = (design.means(own).contrast(design.contrasts[0]).columns() for own in (values, shifted))
    assert after == pytest.approx(before)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.integers(1, 60))
def test_any_answers_give_a_result_that_ignores_their_order_labels_and_scale(seed, count):
    rng = np.random.default_rng(seed)
    person, item = np.divmod(rng.permutation(64)[:count], 8)
    cells, values, order = rng.integers(3, size=count), rng.normal(size=count), rng.permutation(count)
    means = CellMeans(values, cells, item, person)
    other = CellMeans(7 - 3 * values[order], cells[order], -item[order], [f"p{9 - one}" for one in person[order]])
    assert other.contrast([1, -1, 0]).p() == pytest.approx(means.contrast([1, -1, 0]).p(), nan_ok=True, abs=1e-6)
    tests = means.joint([[1, -1, 0], [1, 0, -1]]), other.joint([[1, -1, 0], [0, 2, -2]])
    assert tests[0].p() == pytest.approx(tests[1].p(), nan_ok=True, abs=1e-6)


def test_each_item_counts_once_however_many_answers_it_has():
    assert CellMeans([1, 1, 1, 3], [0] * 4, ["a", "a", "a", "b"], range(4)).contrast([1]).value == 2


def test_one_participant_gives_no_interval_and_an_empty_cell_no_value():
    means = CellMeans([1, 2, 4, 8], [0, 0, 1, 1], range(4), [1] * 4)
    assert means.contrast([-1, 1, 0]).columns() == {"value": 4.5, "low": None, "high": None, "p": None}
    assert set(means.contrast([1, 0, -1]).columns().values()) == {None}


def test_answers_that_are_all_no_leave_room_for_a_few_that_are_yes():
    design = crossed.design("two levels", 20, 20)
    means = design.means(np.zeros(400, bool))
    share, difference = means.share([1, 0]), means.contrast([1, -1]).columns()
    # The rule of three gives 3 / 200.
    assert (share["value"], share["low"], share["high"]) == (0, 0, pytest.approx(0.02, abs=0.005))
    assert (difference["p"], difference["high"]) == (1, pytest.approx(0.015, abs=0.003))


def test_levels_that_differ_without_any_noise_are_found_by_the_joint_test():
    design = crossed.design("three levels", 12, 9)
    assert design.means(design.cells == 0).joint(design.contrasts).p() < 1e-6


def test_the_interval_of_a_rare_answers_share_holds_it():
    design, values = simulated("two levels", 16, 16, Slopes(0.3, 0.3), 150)
    is_yes = values < stats.norm.ppf(0.03, scale=np.sqrt(1 + 2 * crossed.LEVEL**2 + 2 * 0.3**2))
    found = [design.means(study).share([1, 0]) for study in is_yes]
    assert np.mean([0 <= one["low"] < 0.03 < one["high"] < 0.3 for one in found]) > 0.92
