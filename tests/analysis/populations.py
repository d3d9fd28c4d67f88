"""Made-up populations whose true deficits are known, and people sampled from them."""

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from analysis.science import cells
from analysis.science.cells import Codes, Layout
from analysis.science.matching import Respondent
from analysis.science.study import Pool
from modelruns.science.predictions import Prediction

WINDOWS = [8, 9, 10, 11, 12]
UNITS = [chr(0x4E00 + n) for n in range(40)]


def layout(items=50, windows=WINDOWS):
    return Layout(list(range(1, items + 1)), np.full(items, 10), ["random"], windows)


def predictions(damage, items, rng):
    """Under `random`, about `damage[window]` of each item's probability moves to other answers."""
    said = {}
    for item in range(1, items + 1):
        normal, other = rng.dirichlet(np.full(len(UNITS), 0.15), 2)
        said[item, "normal", None] = Prediction(UNITS, normal, False, 0)
        strength = rng.uniform(0.2, 1.4)
        for window, share in ((window, share * strength) for window, share in damage.items()):
            said[item, "random", window] = Prediction(UNITS, (1 - share) * normal + share * other, False, 0)
    return said


def study(damage, seed, items=50, size=lambda cell: 10):
    """A layout, one sample of people, and the model that they were sampled from."""
    rng, design = np.random.default_rng(seed), layout(items, list(damage))
    model = Respondent(predictions(damage, items, rng), Codes())
    return design, model.answer({cell: size(cell) for cell in design.cells()}, rng, 1), model


def pool(design, people, models=None):
    """The answers as given by ten lists of a Latin square."""
    answers = [
        (10 * place + (item - window % 5 + 5 * (condition == "normal")) % 10, (item, condition, window), code)
        for (item, condition, window), group in people.items()
        for place, code in enumerate(group[0].tolist())
    ]
    return Pool("human", design, people, cells.listed(design, answers), models or {})


def by_window(*shares):
    return dict(zip(WINDOWS, shares, strict=True))


NULL = by_window(0, 0, 0, 0, 0)
SMOOTH = by_window(0.7, 0.6, 0.5, 0.4, 0.3)
BOUNDARY = by_window(0.7, 0.7, 0.2, 0.2, 0.2)


def scipy_divergence(a, b):
    size = max([*a, *b]) + 1
    return jensenshannon(np.bincount(a, minlength=size), np.bincount(b, minlength=size)) ** 2


def find(rows, **where):
    (row,) = [row for row in rows if where.items() <= row.items()]
    return row


def assert_is_a_little_wider(row, over_items):
    """Simulated people do not differ, so an exported row has the value of SciPy's test and nearly its interval."""
    low, high = over_items.confidence_interval()
    assert float(row["value"]) == pytest.approx((low + high) / 2)
    assert 0.95 < (float(row["high"]) - float(row["low"])) / (high - low) < 2
