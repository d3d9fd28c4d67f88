"""For `check_gpu`: given texts and continuations on a device, against plain float32 passes on the CPU.

Each check returns its seconds and its largest error.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modelruns.science import sampling
from modelruns.science.given_texts import GivenTexts
from modelruns.science.language_model import LanguageModel
from modelruns.science.searches import Search, follow
from modelruns.science.trees import Ending
from stimuli.languages import LANGUAGES

SAMPLES = 3
SAMPLED_TOKENS = 5


@torch.inference_mode()
def _plain(network: Any, prompt: Sequence[int], ending: Ending) -> NDArray[np.float64]:
    """The distribution after the prompt, and after each token of the ending."""
    logits = network(torch.tensor([[*prompt, *ending]]), logits_to_keep=len(ending) + 1).logits[0]
    return logits.double().softmax(-1).numpy()


def given_texts(model: LanguageModel, network: Any, prompts: Sequence[str]) -> tuple[float, float]:
    """The error is that of a text's probability, as a share of it. The texts are made of the prompts' first words."""
    first, second, third = prompts[0].split()[:3]
    texts = [first, second, f"{first} {second}", third.upper()]
    given = GivenTexts(model, LANGUAGES["en"])
    ends_word = given.speller.word_end.weights.numpy()
    started = time.perf_counter()
    found = np.concatenate(list(given.surprisals((prompt, texts) for prompt in prompts)))
    seconds = time.perf_counter() - started

    expected = []
    for prompt in model.encode(prompts):
        for tokens in model.encode([f" {text}" for text in texts]):
            after = _plain(network, prompt, tuple(tokens))
            written = after[range(len(tokens)), tokens].prod()
            expected.append(written * (after[-1] @ ends_word) / (after[0] @ ends_word))
    return seconds, float(np.abs(np.exp(-found) / expected - 1).max())


def continuations(model: LanguageModel, network: Any, prompts: Sequence[str]) -> tuple[float, float]:
    """The error is the larger of two, each as a share of all probability.

    One is how far a random number lies outside the share of the token that it drew. The other is the total variation
    between the distributions after a whole sample, which depend on all that the model remembered on the way.
    """
    numbers = sampling.uniform_numbers(SAMPLES, SAMPLED_TOKENS, "check")

    def search() -> Search[tuple[list[Ending], Tensor]]:
        first = (yield [()])[0]
        samples = yield from sampling.sample(first, numbers, lambda tokens: False, SAMPLES)
        return samples, (yield samples).cpu()

    encoded = model.encode(prompts)
    started = time.perf_counter()
    found = follow(model, encoded, [search() for _ in prompts])
    seconds = time.perf_counter() - started

    errors = []
    steps = range(SAMPLED_TOKENS)
    for prompt, (samples, last) in zip(encoded, found, strict=True):
        for tokens, own_numbers, own_last in zip(samples, numbers, last.numpy(), strict=True):
            after = _plain(network, prompt, tokens)
            upper = after.cumsum(1)[steps, tokens]
            lower = upper - after[steps, tokens]
            errors += [*(lower - own_numbers), *(own_numbers - upper), np.abs(own_last - after[-1]).sum() / 2]
    return seconds, float(np.max(errors))
