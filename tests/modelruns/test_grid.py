from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import pre_tokenizers
from transformers import AutoTokenizer

from iwproject.errors import Refusal
from modelruns.science import grid
from modelruns.science.loading import load
from modelruns.science.vocabulary import Vocabulary
from tests import tiny_models
from tests.modelruns.reference import SMALL, Reference, from_hub, spans


def assert_like_reference(model, folder, language="en", design=SMALL, seeds=2, **options):
    chosen, pool = spans(language, design)
    expected = Reference(folder, **options).deficits(chosen, design, pool, seeds)
    assert expected.mean() > 0.005
    np.testing.assert_allclose(grid.deficits(model, chosen, design, pool, seeds), expected, rtol=0, atol=2e-5)


@pytest.fixture(scope="module")
def model(english):
    return load(english, precision="float32")


@pytest.mark.parametrize(
    ("architecture", "changes", "path"),
    [
        ("gpt2", {}, "fast"),
        ("llama", {}, "fast"),
        ("qwen2", {"vocab_size": 448}, "fast"),
        ("gpt_neox", {}, "fast"),
        # The probe at load is shorter than this window, and most prompts are longer.
        ("mistral", {"sliding_window": 14}, "fast"),
        ("bloom", {}, "cache"),
        ("mamba", {"state_size": 4}, "plain"),
    ],
)
def test_deficits_are_those_of_unbatched_passes(tmp_path, architecture, changes, path):
    folder = tiny_models.save(tmp_path, tiny_models.byte_level_tokenizer("en"), architecture, **changes)
    model = load(folder, precision="float32")
    assert model.path == path
    assert_like_reference(model, folder)


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_real_models_take_the_fast_path_to_the_same_deficits(name):
    model = load(from_hub(name), precision="float32")
    assert (model.is_fast, len(model.revision)) == (True, 40)
    assert_like_reference(model, name, design=replace(SMALL, distances=(2,), windows=(1, 2, 3)), seeds=1)


@pytest.mark.parametrize(
    ("tokenizer", "architecture", "start"), [("qwen2.5", "qwen2", []), ("bert-chinese", "gpt2", ["[CLS]"])]
)
def test_chinese_prompts_get_the_start_token_and_no_end_token(tmp_path, tokenizer, architecture, start):
    folder = tiny_models.save(tmp_path, tiny_models.real_tokenizer(tokenizer), architecture)
    assert_like_reference(load(folder, precision="float32"), folder, "zh", seeds=1, start=start)


@pytest.mark.parametrize(("budget", "limit"), [(1, 10_000), (100, 10_000), (10_000, 10_000), (10_000, 30), (1, 1)])
def test_batch_size_changes_nothing(model, english, monkeypatch, budget, limit):
    monkeypatch.setattr(model, "budget", budget)
    monkeypatch.setattr(model, "limit", limit)
    assert_like_reference(model, english)


def test_an_item_scores_the_same_to_the_bit_whatever_is_beside_it(model):
    chosen, pool = spans("en")
    together = grid.deficits(model, chosen, SMALL, pool, 2)
    assert np.array_equal(together[1:], grid.deficits(model, chosen[1:], SMALL, pool, 2))
    assert together.dtype == np.float32


def test_nothing_is_computed_twice(model):
    chosen, pool = spans("en")
    computed = []
    hook = model.network.get_input_embeddings().register_forward_hook(
        lambda _, ids, __: computed.append(ids[0].numel())
    )
    design = replace(SMALL, conditions=("window-only",))
    (once,), (often,) = (list(grid.score_items(model, chosen[:1], design, pool, seeds)) for seeds in (1, 10))
    (random,) = grid.score_items(model, chosen[:1], replace(SMALL, conditions=("random",)), pool, 1)
    hook.remove()
    assert computed[0] == computed[1]
    assert np.array_equal(often.deficits, once.deficits.repeat(10, axis=2))
    assert computed[2] < random.tokens * 0.6


few_tokens = st.lists(st.integers(1, 3), min_size=1, max_size=20)


@given(st.lists(few_tokens, min_size=1, max_size=12))
def test_any_tree_predicts_like_its_prompts_alone(model, prompts):
    with torch.inference_mode():
        alone = model.passes.logits_apart(prompts).softmax(-1)
    torch.testing.assert_close(model.predict(prompts), alone, rtol=1e-3, atol=1e-7)


few_endings = st.lists(st.lists(st.integers(1, 3), max_size=3), min_size=1)


@given(st.lists(st.lists(st.tuples(few_tokens, few_endings), min_size=1, max_size=3), max_size=4))
def test_what_was_asked_before_or_beside_changes_no_answer(model, questions):
    model.forget()
    for asks in questions:
        expected = model.predict([prompt + ending for prompt, endings in asks for ending in endings])
        torch.testing.assert_close(model.predict_after(asks), expected, rtol=1e-3, atol=1e-7)


def short_of_memory(model, tokens):
    """Returns the sizes that were refused."""
    refused = []

    def allocate(module, inputs):
        if inputs[0].numel() > tokens:
            refused.append(inputs[0].numel())
            raise torch.OutOfMemoryError("CUDA out of memory.")

    model.network.get_input_embeddings().register_forward_pre_hook(allocate)
    return refused


def test_out_of_memory_shrinks_the_batch_for_good(english):
    model = load(english, precision="float32")
    refused = short_of_memory(model, 70)
    assert_like_reference(model, english)
    assert 1 <= len(refused) <= 4
    assert refused == sorted(set(refused), reverse=True)


def test_out_of_memory_shrinks_a_lot_of_endings(english, model):
    cramped, endings = load(english, precision="float32"), [(token,) for token in range(100)]
    assert not short_of_memory(cramped, 30)
    expected = model.predict_after(asks := [([5, 6], endings), ([7], endings[:9])])
    torch.testing.assert_close(cramped.predict_after(asks), expected, rtol=1e-3, atol=1e-7)
    assert cramped.limit < 100


def test_out_of_memory_on_one_prompt_is_refused(english):
    model = load(english)
    short_of_memory(model, 5)
    chosen, pool = spans("en")
    with pytest.raises(Refusal, match="out of memory on a single prompt"):
        grid.deficits(model, chosen, SMALL, pool, 1)


@pytest.mark.parametrize(("budget", "limit"), [(10_000, 10_000), (400, 10_000), (10_000, 60)])
def test_items_that_share_a_batch_keep_their_own_deficits(model, english, monkeypatch, budget, limit):
    for name, value in {"shares_batches": True, "budget": budget, "limit": limit}.items():
        monkeypatch.setattr(model, name, value)
    assert_like_reference(model, english)


@pytest.fixture(scope="module", params=["qwen2.5", "bert-chinese", "openai-community/gpt2", "EleutherAI/pythia-70m"])
def vocabulary(request):
    name = request.param
    tokenizer = AutoTokenizer.from_pretrained(from_hub(name)) if "/" in name else tiny_models.real_tokenizer(name)
    return Vocabulary(tokenizer, len(tokenizer), name)


bits = [*" " * 8, *"，。，他说好”“.,'\n\t\xa0\0é́-1s", "the", "'s", "ing", "2008", "  ", "[SEP]", "<|endoftext|>"]


@given(st.lists(st.lists(st.sampled_from(bits), min_size=1, max_size=12).map("".join), min_size=20, max_size=20))
def test_pieces_give_the_very_tokens_of_the_whole_text(vocabulary, texts):
    assert vocabulary._pieces is not None
    whole = vocabulary.tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    assert vocabulary.encode(texts) == [vocabulary.start + tokens for tokens in whole]


def test_a_tokenizer_whose_tokens_span_words_gets_whole_texts():
    tokenizer = tiny_models.byte_level_tokenizer("en")
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    assert Vocabulary(tokenizer, len(tokenizer), "")._pieces is None
