"""A grid regenerates its prompts, so they must stay as they were. The digests are those that 0.2.0 gives."""

import hashlib
from dataclasses import replace
from functools import cache
from itertools import islice

import pytest

from stimuli import reading
from stimuli.science.articles import Filters, select
from stimuli.science.design import PRESETS
from stimuli.science.drawing import draw
from stimuli.science.prompts import item_prompts
from tests import texts

DIGESTS = {
    ("en", "human"): "e41aec1d6d2c14b0",
    ("en", "exp1"): "d7df2f8964a38fe2",
    ("en", "exp2-no-marker"): "5256aea341180af1",
    ("en", "exp2-no-cue"): "541ff306667fbf53",
    ("en", "exp2-meaningless"): "565ce2871ce852b9",
    ("en", "exp3-comma"): "449dafae075a1ac6",
    ("en", "exp3-no-comma"): "9774372231e9822d",
    ("zh", "human"): "89a5acc29bda9101",
    ("zh", "exp1"): "b4c99451d2a37ce1",
    ("zh", "exp2-no-marker"): "25f73561a5d70d4a",
    ("zh", "exp2-meaningless"): "2af743630444c730",
    ("zh", "exp3-comma"): "08f7b06b926c05e4",
    ("zh", "exp3-no-comma"): "beda654b7525f667",
}


@cache
def articles(language):
    read = reading.read(texts.shared(f"data/corpora/{language}.jsonl"))
    return select(islice(read, 0, None, 25), language, Filters())[0]


def digest(language, preset):
    design = replace(PRESETS[preset], items=4, distances=(2, 5, 10), for_people=False)
    drawn = draw(articles(language), language, design)
    prompts = [
        p.text for item in drawn.items for seed in (0, 7) for p in item_prompts(item.span, design, seed, drawn.pool)
    ]
    assert len(drawn.items) > 4
    return hashlib.sha256("\n".join(prompts).encode()).hexdigest()[:16]


@pytest.mark.parametrize(("language", "preset"), DIGESTS)
def test_real_items_have_the_prompts_that_they_always_had(language, preset):
    assert digest(language, preset) == DIGESTS[language, preset]
