import json
import re
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chi2_contingency
from transformers import AutoModelForCausalLM, AutoTokenizer

from iwproject.errors import Refusal
from modelruns.science.first_words import FirstWords, read
from modelruns.science.loading import load
from modelruns.science.searches import follow
from stimuli.languages import LANGUAGES
from stimuli.science.answers import unit
from tests.modelruns.reference import Reference

TEXT = "The old farmer carried a"


def sampled(model, samples=500, key=TEXT):
    prompt = model.encode([TEXT])[0]
    return follow(model, [prompt], [FirstWords(model, LANGUAGES["en"]).search(samples, key)])[0][0]


@pytest.mark.parametrize(
    ("written", "word", "is_open"),
    [
        (b" The", "the", True),
        (b" the end", "the", False),
        (b" the,", "the", False),
        (b" the\0", "the", False),
        (b" don'", "don", True),
        (b" U.", "u", True),
        (b" 3,", "3", True),
        (b" caf\xc3", "caf", True),
        (b" caf\xc3\xa9!", "café", False),
        (b" ", None, True),
        (b' "', None, True),
        (b"'s", None, False),
        (b"ing", None, False),
        (b",", None, False),
        (b" ,", None, False),
        (b" 's", None, False),
        (b"\0", None, False),
        (" 我".encode(), None, False),
    ],
)
def test_a_sample_must_start_a_word_and_runs_to_its_end(written, word, is_open):
    assert read(written, LANGUAGES["en"]) == (word, is_open)


def test_words_are_distributed_like_those_of_transformers_own_sampler(english):
    reference = Reference(english)
    prompt = torch.tensor([reference.encode(TEXT)])
    torch.manual_seed(0)
    options = {"do_sample": True, "top_k": 0, "max_new_tokens": 10, "num_return_sequences": 8000, "pad_token_id": 0}
    endings = reference.network.generate(prompt, attention_mask=torch.ones_like(prompt), **options)[
        :, prompt.shape[1] :
    ]
    texts = reference.tokenizer.batch_decode(endings)
    theirs = Counter(filter(None, (unit(text, "en") for text in texts if text[0].isspace())))

    prediction = sampled(load(english, precision="float32"), 3000)
    ours = Counter(dict(zip(prediction.units, prediction.weights, strict=True)))
    common = [word for word, count in (ours + theirs).items() if count >= 20]
    table = [
        [*(side[word] for word in common), side.total() - sum(side[word] for word in common)] for side in (ours, theirs)
    ]
    assert len(common) > 20
    assert chi2_contingency(table).pvalue > 0.001
    assert prediction.left_out == pytest.approx(1 - theirs.total() / len(texts), abs=0.02)
    assert prediction.sampled
    assert 3000 <= ours.total() < 3300


def test_samples_depend_on_their_key_alone(english, tmp_path):
    greedy = shutil.copytree(english, tmp_path / "greedy")
    (greedy / "generation_config.json").write_text(json.dumps({"do_sample": True, "top_k": 1, "temperature": 0.1}))
    first, plain = sampled(load(english, precision="float32")), load(greedy, precision="float32")
    plain.is_fast = False
    again = sampled(plain)
    assert (first.units, list(first.weights)) == (again.units, list(again.weights))
    assert first.units != sampled(plain, key="another").units


def test_a_model_that_starts_no_word_is_refused(english):
    model = load(english)
    only_commas = np.array([written == b"," for written in model.vocabulary.spellings], np.float32)
    next(search := FirstWords(model, LANGUAGES["en"]).search(500, ""))
    with pytest.raises(Refusal, match="hardly ever starts a word"):
        search.send(torch.tensor(only_commas)[None])


def test_a_words_probability_covers_all_its_tokens_and_its_end(english):
    model, words = load(english), ["the", "farmer", "zyx"]
    network, tokenizer = AutoModelForCausalLM.from_pretrained(english), AutoTokenizer.from_pretrained(english)
    pieces = [tokenizer.decode([row]) for row in range(network.config.vocab_size)]
    ends = torch.tensor([not (piece[:1].isalnum() or re.match(r"['.-]\w", piece)) for piece in pieces])
    prompt, first_words = model.encode([TEXT])[0], FirstWords(model, LANGUAGES["en"])

    def plain(form):
        tokens = tokenizer(f"{TEXT} {form}")["input_ids"]
        after = network(torch.tensor([tokens])).logits[0].softmax(-1).detach()
        chance = after[range(len(prompt) - 1, len(tokens) - 1), tokens[len(prompt) :]].prod() * after[-1, ends].sum()
        return float(chance / after[len(prompt) - 1, first_words._may_start].sum())

    expected = [sum(map(plain, {word, word.title(), word.upper() if len(word) < 5 else word})) for word in words]
    assert follow(model, [prompt], [first_words.probabilities(words)])[0] == pytest.approx(expected, rel=0.02, abs=0)
