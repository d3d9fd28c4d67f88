import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from modelruns.science import sampling

weights = st.lists(st.sampled_from([0, 1e-10, 0.01, 0.2]), min_size=5, max_size=5).filter(any)


@given(st.lists(st.tuples(weights, st.sampled_from([0, 0.1234, 0.777, 1 - 2**-53])), min_size=1, max_size=6))
def test_a_draw_is_that_of_float64_and_never_an_impossible_token(cases):
    distributions = torch.tensor([row for row, _ in cases], dtype=torch.float32)
    numbers = np.array([number for _, number in cases])
    sums = distributions.double().cumsum(1).numpy()
    expected = [row.searchsorted(number * row[-1], side="right") for row, number in zip(sums, numbers, strict=True)]
    rows = list(reversed(range(len(cases))))
    drawn = sampling.draw(distributions, rows, numbers[rows])[::-1]
    assert drawn == expected
    assert distributions[range(len(cases)), drawn].all()


def test_a_token_too_rare_for_a_sum_in_float32_is_drawn():
    distribution = torch.tensor([[0.5, 1e-10, 0.5]])
    assert sampling.draw(distribution, [0, 0, 0], np.array([0.5 - 1e-10, 0.5, 0.5 + 1e-10])) == [0, 1, 2]
