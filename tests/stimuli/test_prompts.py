from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from stimuli.science import randomness
from stimuli.science.prompts import damaged
from stimuli.science.spans import Span

SPAN = Span("key", "en", ("One,", "two", "three", "“four.”", "Tony", "whispered", "to"), 3, ".”")
POOL = ["red,", "green.", "blue"]


def texts(condition, windows, span=SPAN, seed=0):
    return [prompt.text for prompt in damaged(span, condition, windows, seed, POOL)]


def test_the_window_takes_the_marker_at_the_boundary_only():
    assert texts("window-only", [2, 3, 4]) == ["whispered to", ".” Tony whispered to", "“four.” Tony whispered to"]


def test_chinese_words_are_joined_by_nothing():
    span = Span("key", "zh", ("他", "来了。", "我们", "出去"), 2, "。")
    assert texts("window-only", [1, 2, 3], span) == ["出去", "。我们出去", "来了。我们出去"]


@given(st.integers(0, 1000))
def test_shuffling_keeps_the_words_and_one_order_for_all_windows(seed):
    short, long = (text.split() for text in texts("shuffled", [1, 2], seed=seed))
    assert Counter(short) == Counter(long) == Counter(SPAN.words)
    assert long == [word for word in short[:-1] if word != "whispered"] + ["whispered", "to"]


@given(st.integers(0, 1000), st.sampled_from(["shuffled", "random"]))
def test_the_marker_is_never_doubled(seed, condition):
    (prompt,) = damaged(SPAN, condition, [3], seed, POOL)
    context, window = prompt.text[: prompt.window_start], prompt.text[prompt.window_start :]
    assert window == ".” Tony whispered to"
    assert context[-1].isalpha()
    assert ".”" not in context
    assert len(context.split()) == 4


@given(st.integers(0, 1000))
def test_random_words_come_from_the_pool_and_shorter_contexts_are_prefixes(seed):
    short, long = (text.split() for text in texts("random", [1, 5], seed=seed))
    assert set(short[:6]) <= set(POOL)
    assert long == short[:2] + list(SPAN.words[2:])


def test_randomness_depends_on_item_and_seed_alone():
    assert texts("shuffled", [2]) == texts("shuffled", [1, 2, 3])[1:2]
    assert texts("shuffled", [1]) != texts("shuffled", [1], seed=1)
    assert texts("shuffled", [1]) != texts("shuffled", [1], replace(SPAN, key="other"))


def test_chance_is_shake_256_whatever_the_library_versions():
    # The first eight bytes of SHAKE256 of the empty message, from NIST's test vectors.
    assert (
        randomness.number() == randomness.numbers(3)[0] == int.from_bytes(bytes.fromhex("46b9dd2b0ba88d13"), "little")
    )


def test_permutations_are_uniform():
    counts = Counter(tuple(randomness.permutation(3, seed)) for seed in range(6000))
    assert len(counts) == 6
    assert all(900 < count < 1100 for count in counts.values())
