import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import curve_fit

from analysis.science import boundary, contrasts, fits
from analysis.science.measured import Measured
from modelruns.science.intervals import over_items
from tests.analysis.populations import WINDOWS

LENGTHS = list(range(1, 21))
W, D = np.meshgrid(np.arange(1.0, 21), np.arange(1.0, 21), indexing="ij")


def noisy_grid(seed, jump=0.08):
    return 0.5 * (W**-0.4 + D**-0.1 - 0.7) - jump * (W >= D) + np.random.default_rng(seed).normal(0, 0.01, W.shape)


def scipy_residuals(matrix, function=lambda wd, a, b, c: wd[0] ** -a + wd[1] ** -b + c):
    scaled, filled = matrix / np.nanmax(matrix), np.isfinite(matrix)
    x, _ = curve_fit(function, (W[filled], D[filled]), scaled[filled], p0=[0, 0, 0], maxfev=10_000)
    return scaled - function((W, D), *x)


@pytest.mark.parametrize("seed", range(3))
def test_the_effect_of_a_grid_is_that_of_scipys_fit(seed):
    r = scipy_residuals(noisy_grid(seed))
    expected = np.mean([r[d - 2, d - 1] - r[d, d - 1] for d in range(2, 20)])
    assert boundary.effect(noisy_grid(seed), LENGTHS, LENGTHS) == pytest.approx(expected, abs=1e-6)
    assert expected > 0.08


@given(st.lists(st.floats(0.1, 0.69), min_size=5, max_size=5))
@pytest.mark.filterwarnings("ignore::scipy.optimize.OptimizeWarning")
def test_the_effect_at_one_distance_is_that_of_scipys_fit(curve):
    w, scaled = np.array(WINDOWS, float), np.array(curve) / max(curve)
    (x, c), _ = curve_fit(lambda w, x, c: w**-x + c, w, scaled, p0=[0, 0], method="trf", ftol=1e-13, xtol=1e-13)
    r = scaled - w**-x - c
    assert boundary.effect(np.array(curve)[:, None], WINDOWS, [10]) == pytest.approx(r[1] - r[3], abs=2e-4)


def test_a_smooth_curve_has_an_effect_of_013_but_next_to_no_step():
    curve = 1 / np.array(WINDOWS)
    assert boundary.effect(curve[:, None], WINDOWS, [10]) == pytest.approx(0.13, abs=0.005)
    step = contrasts.drop_and_step(Measured(np.tile(curve, (3, 1))), WINDOWS, np.full(3, 10), 10)["step"]
    assert abs(step.value) < 0.002


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_no_quadratic_trend_has_a_step(slope, curvature):
    w = np.array(WINDOWS) - 10.0
    values = np.arange(1, 9)[:, None] / 8 * (slope * w + curvature * w**2) + 0.3
    step = contrasts.drop_and_step(Measured(values), WINDOWS, np.full(8, 10), 10)["step"]
    assert (step.value, step.p()) == (0, 1)


def test_drop_and_step_are_scipys_t_tests_over_the_items_that_have_the_cells():
    values = np.random.default_rng(0).random((30, 5))
    values[0, 0] = values[1, 1] = values[2, 2] = np.nan
    found = contrasts.drop_and_step(Measured(values), WINDOWS, np.full(30, 10), 10)
    d8, d9, _, d11, d12 = values.T
    for name, per_item in {"drop": d9 - d11, "step": d9 - d11 - (d8 - d9) - (d11 - d12)}.items():
        test = stats.ttest_1samp(per_item[np.isfinite(per_item)], 0)
        expected = [np.nanmean(per_item), *test.confidence_interval(), test.pvalue]
        assert list(found[name].columns().values()) == pytest.approx(expected)


def test_with_a_control_distance_the_step_is_welchs_difference_of_drops():
    values, distances = np.random.default_rng(0).random((30, 2)), np.repeat([10, 13], [18, 12])
    drops = values[:, 0] - values[:, 1]
    test = stats.ttest_ind(drops[:18], drops[18:], equal_var=False)
    step = contrasts.drop_and_step(Measured(values), [9, 11], distances, 10)["step"].columns()
    assert [step["low"], step["high"], step["p"]] == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_one_item_gives_a_value_but_no_interval():
    assert over_items(np.array([0.3, np.nan])).columns() == {"value": 0.3, "low": None, "high": None, "p": None}


def test_resampling_gives_the_spread_of_the_effect_between_samples_of_items():
    rng, distances = np.random.default_rng(0), np.repeat(LENGTHS, 4)

    def sample():
        values = noisy_grid(0).T[distances - 1] + rng.normal(0, 0.05, (80, 20))
        return boundary.resampled_effect(values[..., None], LENGTHS, distances, seeds=True)[0].estimate

    estimates = [sample() for _ in range(60)]
    assert np.mean([e.error for e in estimates]) == pytest.approx(np.std([e.value for e in estimates]), rel=0.25)


def test_a_noisy_grid_without_a_boundary_is_seldom_significant():
    rng, lengths = np.random.default_rng(0), list(range(1, 13))
    distances = np.repeat(lengths, 3)
    samples = rng.gamma(3, size=(300, 36, 1, 1)) * rng.gamma(8, size=(300, 36, 12, 1))
    estimates = [boundary.resampled_effect(values, lengths, distances, seeds=True)[0].estimate for values in samples]
    assert 0.02 < np.mean([e.p() < 0.05 for e in estimates]) < 0.08


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("linear", lambda wd, a, b, c: -a * wd[0] - b * wd[1] + c),
        ("exponential", lambda wd, a, b, c: np.exp(-a * wd[0]) + np.exp(-b * wd[1]) + c),
        ("power law", lambda wd, a, b, c: wd[0] ** -a + wd[1] ** -b + c),
    ],
)
def test_fits_are_scipys_and_leave_out_empty_cells(name, function):
    matrix = noisy_grid(0)
    matrix[:, 17] = np.nan
    fit, expected = fits.fit(name, matrix, LENGTHS, LENGTHS), scipy_residuals(matrix, function)
    assert fit.residuals == pytest.approx(expected, abs=1e-4, nan_ok=True)
    assert fit.r2 == pytest.approx(1 - np.nanmean(expected**2) / np.nanvar(matrix / np.nanmax(matrix)), abs=1e-5)


def test_a_fit_of_nothing_fails_openly():
    assert fits.fit("power law", np.zeros((20, 20)), LENGTHS, LENGTHS) is None
