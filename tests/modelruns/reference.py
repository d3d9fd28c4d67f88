"""Unbatched forward passes through an untouched transformers model, and SciPy's divergence."""

import numpy as np
import torch
from scipy.spatial.distance import jensenshannon
from transformers import AutoModelForCausalLM, AutoTokenizer

from iwproject.errors import Refusal
from modelruns.science import checkpoints
from stimuli.science import drawing
from stimuli.science.design import Design
from stimuli.science.prompts import item_prompts
from tests import texts

SMALL = Design(distances=(2, 3), windows=(1, 2, 3, 4), items=1, span=24)


def spans(language, design=SMALL):
    """Spans and their pool."""
    drawn = drawing.draw(texts.made_up(language, design.items + 2), language, design)
    return [item.span for item in drawn.items], drawn.pool


def from_hub(model):
    """The model's id; once it is found in the cache or downloaded."""
    try:
        checkpoints.locate(model).fetch_weights()
    except Refusal as refusal:
        texts.lacking(str(refusal))
    return model


class Reference:
    def __init__(self, model, start=()):
        folder = checkpoints.locate(str(model)).folder
        self.network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.start = self.tokenizer.convert_tokens_to_ids(list(start))

    def encode(self, text):
        return self.start + self.tokenizer(text, add_special_tokens=False)["input_ids"]

    @torch.no_grad()
    def after(self, tokens):
        return self.network(torch.tensor([tokens])).logits[0, -1].double().softmax(-1).numpy()

    def divergence(self, one, other):
        return jensenshannon(self.after(self.encode(one)), self.after(self.encode(other))) ** 2

    def deficits(self, spans, design, pool, seeds):
        values = np.empty((len(spans), seeds, len(design.conditions) * len(design.windows)))
        for row, span in enumerate(spans):
            for seed in range(seeds):
                normal, *damaged = (self.after(self.encode(p.text)) for p in item_prompts(span, design, seed, pool))
                values[row, seed] = [jensenshannon(normal, prediction) ** 2 for prediction in damaged]
        return values.reshape(len(spans), seeds, len(design.conditions), -1).transpose(0, 2, 3, 1)
