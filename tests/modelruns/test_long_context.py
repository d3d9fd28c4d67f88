from dataclasses import replace

import numpy as np
import pytest

from iwproject.errors import Refusal
from modelruns.science import grid
from modelruns.science.loading import load
from stimuli import reading
from stimuli.science.articles import Article, tidy
from stimuli.science.design import PRESETS
from stimuli.science.drawing import draw
from tests import texts
from tests.modelruns.reference import Reference, from_hub


def test_a_span_of_1000_words_is_scored_whole_by_smollm2_and_refused_by_gpt2():
    passages = list(reading.read(texts.shared("data/corpora/en.jsonl")))[:3]
    joined = Article(tidy("\n".join(passage.text for passage in passages), "en"))
    design = replace(PRESETS["long-context"], items=1, distances=(3,), windows=(2, 3), conditions=("window-only",))
    drawn = draw([joined], "en", design)
    arguments = [drawn.items[0].span], design, drawn.pool, 1
    assert len(drawn.items[0].span.words) == 1000

    name = from_hub("HuggingFaceTB/SmolLM2-135M-Instruct")
    expected = Reference(name).deficits(*arguments)
    np.testing.assert_allclose(grid.deficits(load(name, precision="float32"), *arguments), expected, rtol=0, atol=1e-4)
    with pytest.raises(Refusal, match="1,024"):
        grid.deficits(load(from_hub("openai-community/gpt2"), precision="float32"), *arguments)
