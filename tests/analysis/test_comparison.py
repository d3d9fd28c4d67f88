from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from analysis.science import cells, comparison
from analysis.science.cells import Codes
from analysis.science.matching import Respondent
from analysis.science.power import Simulator, StandIn, pooled_bank
from modelruns.science.predictions import Prediction
from tests.analysis import populations
from tests.analysis.populations import BOUNDARY, NULL, SMOOTH, WINDOWS, find, pool, scipy_divergence, study


def statistics(layout, people):
    return {row["statistic"]: row for row in next(comparison.sources(pool(layout, people))).effect_rows()}


def test_normal_is_pooled_over_windows_unless_kept_apart():
    layout, people, _ = study(BOUNDARY, 0, items=3)
    normal, damaged = [people[2, "normal", window][0] for window in WINDOWS], people[2, "random", 9][0]
    assert cells.measure(layout, people)[0, 1, 1, 0] == pytest.approx(scipy_divergence(np.hstack(normal), damaged))
    apart = cells.measure(replace(layout, apart=True), people)
    assert apart[0, 1, 1, 0] == pytest.approx(scipy_divergence(normal[1], damaged))


def test_a_planted_boundary_is_recovered():
    found = statistics(*study(BOUNDARY, 0, items=200)[:2])
    assert min(found[name]["low"] for name in ("effect", "drop", "step")) > 0.1


@pytest.mark.parametrize(("damage", "statistic"), [(NULL, "drop"), (NULL, "step"), (SMOOTH, "step")])
def test_neither_null_data_nor_a_smooth_decay_gives_a_step(damage, statistic):
    found = [statistics(*study(damage, seed)[:2]) for seed in range(30)]
    assert sum(one[statistic]["p"] < 0.05 for one in found) <= 4
    if damage is SMOOTH:
        assert all(one["drop"]["low"] > 0 for one in found)


def test_unequal_cells_fake_no_drop():
    layout, people, _ = study(NULL, 0, size=lambda cell: {9: 3, 11: 20}.get(cell[2], 10))
    plain = cells.measure(layout, people)[0].mean(0)
    assert plain[1] - plain[3] > 0.1
    drop = statistics(layout, people)["drop"]
    assert drop["low"] < 0 < drop["high"] < 0.05


def test_lists_of_unequal_size_leave_the_statistics_plain():
    layout, people, _ = study(BOUNDARY, 0, size=lambda cell: 10 - ((cell[0] + cell[2]) % 5 == 0))
    plain = cells.measure(layout, people)[0].mean(0)
    assert statistics(layout, people)["drop"]["value"] == pytest.approx((plain[1] - plain[3]).item())


def test_the_first_finisher_already_gives_tables():
    layout, people, model = study(
        BOUNDARY, 0, size=lambda c: int((c[1] == "random") == c[0] % 2 and c[2] == 8 + c[0] % 5)
    )
    tables = comparison.compare(pool(layout, people, {"model": model}))
    assert {(row["n_items"], row["value"]) for row in tables["curves"]} == {(0, None)}
    assert {row["value"] for row in tables["effects"]} == {None}


@pytest.fixture(scope="module")
def tables():
    layout, people, own = study(BOUNDARY, 1)
    other = Respondent(populations.predictions(NULL, 50, np.random.default_rng(5)), Codes())
    return comparison.compare(pool(layout, people, {"own": own, "other": other}))


def agree(rows):
    """Whether people's curve and their own model's are as high, within the curve's 95% margin."""
    people, model = ([find(rows, source=source, window=w) for w in WINDOWS] for source in ("human", "own"))
    gap = np.mean([a["value"] - b["value"] for a, b in zip(people, model, strict=True)])
    return abs(gap) < np.mean([row["high"] - row["value"] for row in people])


def test_people_agree_with_their_own_matched_model_and_differ_from_another(tables):
    assert agree(tables["curves"])
    for statistic in ("effect", "drop", "step"):
        assert find(tables["differences"], source="own", statistic=statistic)["p"] > 0.05
    assert find(tables["differences"], source="other", statistic="drop")["low"] > 0


def test_differences_are_corrected_for_the_number_of_models_and_nothing_else_changes(tables):
    layout, people, own = study(BOUNDARY, 1)
    alone = comparison.compare(pool(layout, people, {"own": own}))
    one, two = (find(table["differences"], source="own", statistic="mean deficit") for table in (alone, tables))
    assert (two["value"], two["p"]) == (one["value"], pytest.approx(min(1, 2 * one["p"])))
    assert two["low"] < one["low"]
    assert alone["effects"] == [row for row in tables["effects"] if row["source"] != "other"]


def test_the_own_model_reaches_the_ceiling_and_another_does_not(tables):
    ceiling, own, other = (find(tables["likeness"], source=s, statistic="agreement") for s in ("human", "own", "other"))
    assert other["high"] < ceiling["low"] < own["value"] < ceiling["high"]
    ceiling, own, other = (
        find(tables["likeness"], source=s, statistic="correlation") for s in ("human", "own", "other")
    )
    assert other["value"] < ceiling["low"] < own["value"] < ceiling["high"]


def test_peoples_squared_distance_estimates_their_models_exact_one(tables):
    assert agree(tables["squared"])


def test_samples_are_drawn_without_replacement_across_the_windows_of_normal():
    model = Respondent({(1, "normal", None): Prediction(["a", "b", "c"], np.array([3, 2, 1]), True, 0)}, Codes())
    given = model.answer({(1, "normal", 8): 2, (1, "normal", 9): 4}, np.random.default_rng(0))
    assert all(Counter(row) == {0: 3, 1: 2, 2: 1} for row in np.hstack(list(given.values())).tolist())
    with pytest.raises(ValueError, match="7 answers"):
        model.answer({(1, "normal", 8): 7}, np.random.default_rng(0))


def test_predicted_power_is_that_of_studies_put_through_the_results_analysis():
    damage = populations.by_window(0.5, 0.48, 0.44, 0.4, 0.38)
    layout, people, model = study(damage, 0)
    predicted = Simulator({10: pooled_bank(StandIn(model, layout.items), WINDOWS, "random", 10)}, WINDOWS).run(50)
    rng = np.random.default_rng(1)
    found = [statistics(layout, model.answer(cells.sizes_of(people), rng, 1)) for _ in range(100)]
    assert 0.2 < predicted["power_drop"] < 0.9
    for name in ("drop", "step"):
        assert predicted[f"power_{name}"] == pytest.approx(np.mean([one[name]["p"] < 0.05 for one in found]), abs=0.12)
