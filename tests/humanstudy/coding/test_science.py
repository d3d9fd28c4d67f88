from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humanstudy.science import distinct
from humanstudy.science.agreement import cohens_kappa
from humanstudy.science.rules import Rules
from stimuli.languages import LANGUAGES


def test_kappa_worked_by_hand():
    """They agree on 35 of 50. Chance gives 0.5 × 0.6 + 0.5 × 0.4 = 0.5, so kappa is (0.7 − 0.5) / (1 − 0.5)."""
    agreement = cohens_kappa({("yes", "yes"): 20, ("yes", "no"): 5, ("no", "yes"): 10, ("no", "no"): 15})
    assert (agreement.n, agreement.agreed, agreement.percent) == (50, 35, 70)
    assert agreement.kappa == pytest.approx(0.4, abs=1e-12)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("aaabbbcccaabcabcab", "aabbbbccaaabcbbcdd", 0.6035242290748899), ("aabbab", "bbaaba", -1), ("aaaab", "aaaaa", 0)],
)
def test_kappa_equals_that_of_scikit_learn(first, second, expected):
    """The expected values are from `cohen_kappa_score` in scikit-learn 1.9.1."""
    assert cohens_kappa(Counter(zip(first, second, strict=True))).kappa == pytest.approx(expected, abs=1e-12)


def test_kappa_is_undefined_for_one_category():
    assert cohens_kappa({("a", "a"): 7}) == (7, 7, None)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_kappa_does_not_depend_on_who_is_first(pairs):
    assert cohens_kappa(Counter(pairs)) == cohens_kappa(Counter((second, first) for first, second in pairs))


@pytest.mark.parametrize(
    ("language", "typed", "coded"),
    [
        ("en", " She’d  LEFT, too. ", "she'd left, too"),
        ("en", 'She left."', "she left"),
        ("en", "she was a bubbly,", "she was a bubbly"),
        ("en", "she left?", "she left?"),
        ("tr", "Işık söndü...", "ışık söndü"),
        ("zh", "他很累。", "他很累"),
    ],
)
def test_only_case_spacing_quotes_and_a_final_stop_are_ignored(language, typed, coded):
    assert distinct.coded_text(typed, LANGUAGES[language]) == coded


def test_a_share_is_as_large_as_asked_and_spread_over_the_order():
    places = sorted(distinct.place("seed", number % 8, f"answer {number}") for number in range(10_000))
    for half in (places[:5_000], places[5_000:]):
        # Four standard errors of a share of 20% among 5,000.
        assert sum(place.draw < 20 for place in half) / 5_000 == pytest.approx(0.2, abs=0.023)


def rules(language, *listed):
    fields = ("category", "match", "words", "where")
    return Rules([dict(zip(fields, rule, strict=True)) for rule in listed], LANGUAGES[language].words)


@pytest.mark.parametrize(
    ("text", "levels", "index"),
    [
        ("he left", {}, 0),
        ("the man, tired, left", {}, 0),
        ("her dog left", {}, None),
        ("the manager left", {}, None),
        ("then he left", {}, None),
        ("yes", {}, 1),
        ("yes indeed", {}, None),
        ("it was they", {}, 2),
        ("he knew they left", {}, None),
        ("she left", {"first": "woman"}, 3),
        ("she left", {"first": "man"}, None),
    ],
)
def test_rules_match_whole_words_and_leave_conflicts_to_coders(text, levels, index):
    listed = [
        ("object", "starts", ["He", "the man"], {}),
        ("other", "is", ["yes"], {}),
        ("other", "contains", ["they"], {}),
        ("subject", "starts", ["she"], {"first": "woman"}),
    ]
    assert rules("en", *listed).catching(text, levels) == index


def test_a_chinese_rule_does_not_match_inside_a_word():
    singular = rules("zh", ("object", "starts", ["他"], {}))
    assert [singular.catching(text, {}) for text in ("他很累", "他们很累")] == [0, None]
