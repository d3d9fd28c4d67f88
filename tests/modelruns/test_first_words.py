import json
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chi2_contingency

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
        (b" 's ", None, False),
        (b"\0", None, False),
        (" 我".encode(), None, False),
    ],
)
def test_a_sample_must_start_a_word_and_runs_to_its_end(written, word, is_open):
    assert read(written, LANGUAGES["en"], " ") == (word, is_open)


def test_after_an_elided_article_a_sample_starts_without_a_space():
    french = LANGUAGES["fr"]
    joiner = french.joiner_after("les droits de l'")
    assert [read(written, french, joiner)[0] for written in (b"homme", b" homme")] == ["homme", None]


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
    next(search := FirstWords(model, LANGUAGES["en"]).search(500, TEXT))
    with pytest.raises(Refusal, match="hardly ever starts a word"):
        search.send(torch.tensor(only_commas)[None])
