"""Models that cannot take a prefix tree, and go by their own cache."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import Cache

from modelruns.science import passes
from modelruns.science.divergence import jensen_shannon
from modelruns.science.given_texts import GivenTexts
from modelruns.science.loading import load
from modelruns.science.units import UnitScorer
from modelruns.science.writing import Writer
from stimuli.languages import LANGUAGES
from stimuli.science.design import PRESETS
from stimuli.science.prompts import item_prompts
from tests import tiny_models
from tests.modelruns.reference import Reference, spans
from tests.modelruns.test_replies import task

ENGLISH = LANGUAGES["en"]
LINEAR = {f"linear_{name}_head_dim": 8 for name in ("key", "value")}
LINEAR |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
# The prompts are longer than these sliding windows.
ARCHITECTURES = {
    "qwen3_5_text": {"layer_types": ["linear_attention", "full_attention"], **LINEAR},
    "gemma2": {"sliding_window": 14},
    "gpt_oss": {"sliding_window": 14, "num_local_experts": 2, "num_experts_per_tok": 2},
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def folder(request, tmp_path_factory):
    changes = ARCHITECTURES[request.param] | {"head_dim": 8, "pad_token_id": None}
    tokenizer = tiny_models.byte_level_tokenizer("en")
    return tiny_models.save(tmp_path_factory.mktemp("model"), tokenizer, request.param, **changes)


@pytest.fixture(scope="module")
def model(folder):
    return load(folder, precision="float32")


@pytest.fixture(scope="module")
def item():
    (span, *_), pool = spans("en", PRESETS["human"])
    return {(one.condition, one.window): one.text for one in item_prompts(span, PRESETS["human"], 0, pool)}


@contextmanager
def counting(model):
    """Yields the number of tokens in each forward pass."""
    counts = []
    embedding = model.network.get_input_embeddings()
    with embedding.register_forward_pre_hook(lambda _, inputs: counts.append(inputs[0].numel())):
        yield counts


def tokens_beside_a_tree(model, work, monkeypatch):
    """The tokens computed, over the nodes of the prefix tree of all that was asked, which no method can go below."""
    nodes = set()
    predict_after = model.predict_after

    def noting(asks):
        for prompt, endings in asks:
            nodes.update(tuple(prompt[: length + 1]) for length in range(len(prompt)))
            nodes.update((*prompt, *ending) for ending in endings)
        return predict_after(asks)

    monkeypatch.setattr(model, "predict_after", noting)
    with counting(model) as counts:
        work()
    return sum(counts) / len(nodes)


def test_an_item_for_people_takes_hardly_more_tokens_than_its_tree(model, item, monkeypatch):
    assert model.path == "cache"
    scorer = UnitScorer(model, ENGLISH)
    assert tokens_beside_a_tree(model, lambda: scorer.score(item, "", PRESETS["human"], 40), monkeypatch) < 1.5


def test_continuations_take_hardly_more_tokens_than_their_tree_and_are_those_of_plain_passes(model, item, monkeypatch):
    writer, prompts = Writer(GivenTexts(model, ENGLISH)), [item["normal", None][-80:]]
    replies = []
    assert tokens_beside_a_tree(model, lambda: replies.extend(writer.replies(prompts, task(), 8)), monkeypatch) < 1.1
    monkeypatch.setattr(model, "has_cache", False)
    assert writer.replies(prompts, task(), 8) == replies


def test_given_texts_compute_their_prompt_once(model, item, monkeypatch):
    prompt, texts = item["normal", None], ["the", "farmer", "zyx", "old teacher", "a", "quiet"]
    given_texts = GivenTexts(model, ENGLISH)
    with counting(model) as counts:
        found = next(given_texts.surprisals([(prompt, texts)]))
    assert sum(counts) <= sum(map(len, model.encode([prompt, *(f" {text}" for text in texts)])))
    monkeypatch.setattr(model, "has_cache", False)
    assert next(given_texts.surprisals([(prompt, texts)])) == pytest.approx(found, abs=1e-3)


few_tokens = st.lists(st.integers(1, 2), min_size=1, max_size=8)
few_endings = st.lists(st.lists(st.integers(1, 2), max_size=3), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def reference(folder):
    return Reference(folder)


@settings(max_examples=5)
@given(st.lists(st.tuples(few_tokens, st.lists(few_endings, min_size=1, max_size=2)), min_size=1, max_size=2))
def test_whatever_is_cached_predictions_are_those_of_unbatched_passes(model, reference, questions):
    model.forget()
    sequences, found = [], []
    with pytest.MonkeyPatch.context() as patch, torch.inference_mode():
        patch.setattr(passes, "MAX_COPIES", 2)
        for start, calls in questions:
            prompt = [*range(3, 13), *start]
            for endings in calls:
                sequences += [prompt + ending for ending in endings]
                found.append(model.predict_after([(prompt, endings)]))
        at_once = model.passes.logits(sequences, least_saving=1).softmax(-1)
    expected = [reference.after(sequence) for sequence in sequences]
    np.testing.assert_allclose(torch.cat(found), expected, rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(at_once, expected, rtol=1e-3, atol=1e-7)


def test_the_cache_serves_in_bfloat16_too(folder, model, item):
    narrow = load(folder, precision="bfloat16")
    asks = [(model.encode([item["normal", None]])[0], [(), (5,), (5, 6), (7, 8, 9)])]
    assert narrow.path == "cache"
    assert jensen_shannon(narrow.predict_after(asks), model.predict_after(asks)).mean() < 1e-2


def test_a_cache_that_gives_other_predictions_is_not_used(folder, monkeypatch):
    reorder = Cache.reorder_cache
    monkeypatch.setattr(Cache, "reorder_cache", lambda cache, rows: reorder(cache, rows * 0))
    assert load(folder, precision="float32").path == "plain"
