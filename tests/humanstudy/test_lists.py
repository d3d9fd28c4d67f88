from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humanstudy.science import lists
from humanstudy.science.flags import Answer, flags
from iwproject.errors import Refusal
from stimuli.science.factors import Version, Versions


def spread(counts, levels):
    return max(counts[level] for level in levels) - min(counts[level] for level in levels)


@given(st.integers(1, 40), st.integers(1, 3), st.integers(1, 5), st.integers(2, 4), st.data())
def test_every_possible_design_is_balanced(per_distance, distance_count, window_count, condition_count, data):
    distances = {n + 1: n // per_distance for n in range(per_distance * distance_count)}
    windows, conditions = range(window_count), "abcd"[:condition_count]
    cells = list(product(windows, conditions))
    trials = data.draw(st.sampled_from(lists.possible_trials(len(distances), len(cells))))

    count = lists.list_count(len(distances), len(windows) * len(conditions), trials or len(distances))
    built = {n: lists.one(n, [[item] for item in distances], windows, conditions, trials) for n in range(1, count + 1)}

    assert list(built) == list(range(1, len(built) + 1))
    assert sorted(cell for one in built.values() for cell in one) == list(product(distances, windows, conditions))
    for one in built.values():
        assert len({cell.item for cell in one}) == len(one) == trials
        assert spread(Counter(cell[1:] for cell in one), cells) == (trials % len(cells) > 0)
        assert spread(Counter(distances[cell.item] for cell in one), range(distance_count)) <= 1


@given(st.lists(st.integers(1, 4), min_size=1, max_size=8), st.integers(1, 3))
def test_items_with_any_numbers_of_versions_are_balanced(version_counts, window_count):
    identities = [identity for identity, count in enumerate(version_counts, 1) for _version in range(count)]
    versions = Versions({number: Version(identity, {}) for number, identity in enumerate(identities, 1)})
    items, windows = list(versions.items.values()), range(window_count)

    count = versions.rotation * window_count
    built = [lists.one(n, items, windows, ["normal"], len(items)) for n in range(1, count + 1)]

    for one in built:
        assert [identities[cell.item - 1] for cell in one] == list(versions.items)
    shown = Counter((cell.item, cell.window) for one in built for cell in one)
    for numbers in items:
        assert {shown[cell] for cell in product(numbers, windows)} == {count // len(numbers) // window_count}


@pytest.mark.parametrize(
    ("items", "cells", "trials", "size", "balanced"),
    [
        (50, 10, None, None, (50, 100, 10)),
        (10, 10, None, 20, (10, 20, 10)),
        (37, 10, None, None, (37, 100, 10)),
        (48, 12, None, None, (48, 96, 12)),
        (200, 10, None, 1_600, (50, 1_600, 40)),
        (200, 10, None, 100, (40, 100, 50)),
    ],
)
def test_open_numbers_become_the_nearest_to_the_papers(items, cells, trials, size, balanced):
    assert lists.balance(items, cells, trials, size) == balanced


@pytest.mark.parametrize(
    ("items", "trials", "size", "nearest"),
    [(50, 50, 95, "90, 100"), (50, 50, 3, "10"), (50, 50, 0, "10"), (200, 45, 400, "40, 50"), (50, 60, 100, "50")],
)
def test_an_unbalanced_design_is_refused_with_the_nearest_numbers(items, trials, size, nearest):
    with pytest.raises(Refusal, match=f"that can: {nearest}\\.$"):
        lists.balance(items, 10, trials, size)


@pytest.mark.parametrize(("count", "expected"), [(9, []), (10, ["fast", "repeated"])])
def test_a_fifth_of_fast_or_equal_answers_raises_a_flag(count, expected):
    careless = [Answer(" The" if n % 2 else "the", 1_999, None, 0) for n in range(count)]
    careful = [Answer(f"word {n}", None if n % 2 else 2_000, None, None) for n in range(50 - count)]
    assert flags(careless + careful, failed_checks=0) == expected
