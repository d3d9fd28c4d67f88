"""Try this host's device against plain float32 passes, and measure it. It needs no network and no Django.

From a checkout, with only torch, transformers, accelerate, NumPy, SciPy, regex and psutil:
python -m modelruns.science.check_gpu
"""

import argparse
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch.nn.attention import SDPBackend
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from iwproject.errors import Refusal
from modelruns.science import check_texts, devices, grid, loading
from modelruns.science.divergence import jensen_shannon
from modelruns.science.language_model import LanguageModel
from modelruns.science.work import grid_texts
from stimuli.science.design import RANDOM, SHUFFLED, Design
from stimuli.science.spans import Span

QWEN = {"vocab_size": 151_936, "hidden_size": 1_536, "intermediate_size": 8_960, "num_hidden_layers": 28}
QWEN |= {"num_attention_heads": 12, "num_key_value_heads": 2, "tie_word_embeddings": True}
TINY: dict[str, Any] = {"vocab_size": 2_000, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
TINY |= {"initializer_range": 0.2}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {"GPT-2": ("gpt2", {}), "Qwen2.5-1.5B": ("qwen2", QWEN)}
DESIGN = Design(conditions=(SHUFFLED, RANDOM))
# The most by which any deficit may differ from that of plain passes, as a share of the largest.
# The errors of given texts and continuations have the same limits.
LIMITS = {"float32": 1e-3, "bfloat16": 0.1, "float16": 0.03}


def _save(folder: Path, architecture: str, sizes: dict[str, Any], words: list[str]) -> None:
    """A configuration, and a tokenizer that writes most words as one token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=1_500, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([" ".join(words)], trainer)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    AutoConfig.for_model(architecture, bos_token_id=None, eos_token_id=None, **sizes).save_pretrained(folder)


def _timed(work: Callable[[], np.ndarray]) -> tuple[np.ndarray, float]:
    """The result is on the CPU, so the device has finished."""
    started = time.perf_counter()
    return work(), time.perf_counter() - started


@torch.inference_mode()
def _plain(network: Any, prompts: list[list[int]]) -> np.ndarray:
    """The paper's procedure: one prompt at a time."""
    after = [network(torch.tensor([one], device=network.device)).logits[0, -1].softmax(-1) for one in prompts]
    return jensen_shannon(torch.stack(after[1:]), after[0]).cpu().numpy()


@contextmanager
def _scarce_memory(model: LanguageModel) -> Iterator[None]:
    """Room for the weights and a third of what a batch has needed."""
    held = torch.cuda.memory_allocated()
    index = model.device.index
    allowed = held + (torch.cuda.max_memory_allocated() - held) / 3
    devices.release_memory()
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties(index).total_memory, index)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, index)


def _check(folder: Path, words: list[str], items: int, seeds: int) -> Iterator[tuple[str, float, float, bool]]:
    """Each way of scoring, its prompts a second, its largest error, and whether it passed."""
    rng = random.Random(0)
    spans = [Span(str(number), "en", tuple(rng.choices(words, k=DESIGN.span)), 10, "") for number in range(items)]
    torch.default_generator.manual_seed(loading.UNTRAINED_SEED)
    untouched = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder), dtype=torch.float32).eval()
    expected = None
    for precision in ("float32", *devices.quick_precisions()):
        model = loading.load(folder, untrained=True, precision=precision)
        if expected is None:
            prompts = model.encode(grid_texts(spans[0], DESIGN, words, 1))
            _plain(untouched.to(model.device), prompts[:2])
            expected, seconds = _timed(partial(_plain, untouched, prompts))
            untouched.cpu()
            yield "the paper's procedure", len(prompts) / seconds, 0, True
        yield from _ways(model, partial(grid.deficits, model, spans, DESIGN, words, seeds), expected)
        yield from _texts(model, untouched, words)
        del model
        devices.release_memory()


def _ways(
    model: LanguageModel, score: Callable[[], np.ndarray], expected: np.ndarray
) -> Iterator[tuple[str, float, float, bool]]:
    def measured(way: str) -> tuple[str, float, float, bool]:
        values, seconds = _timed(score)
        error = float(np.abs(values[0, ..., 0].ravel() - expected).max() / expected.max())
        return model.precision + way, values.size / seconds, error, model.is_fast and error < LIMITS[model.precision]

    if model.device.type != "cuda":
        yield measured("")
        return
    torch.cuda.reset_peak_memory_stats()
    score()
    yield measured("")
    model.attention_kernels.append(SDPBackend.CUDNN_ATTENTION)
    yield measured(", cuDNN's attention allowed")
    model.attention_kernels.pop()
    limit = model.limit
    with _scarce_memory(model):
        way, speed, error, passed = measured(", out of memory")
    yield way, speed, error, passed and model.limit < limit


def _texts(model: LanguageModel, untouched: Any, words: list[str]) -> Iterator[tuple[str, float, float, bool]]:
    """In a prefix tree, and then by the network's own cache, as a model is scored that cannot take a tree."""
    prompts = [" ".join(words[:30]), " ".join(words[:20] + words[30:45]), " ".join(words[45:70])]
    for way in ("", ", by the cache"):
        for name, check in {"given texts": check_texts.given_texts, "continuations": check_texts.continuations}.items():
            seconds, error = check(model, untouched, prompts)
            yield f"{model.precision}, {name}{way}", len(prompts) / seconds, error, error < LIMITS[model.precision]
        model.is_fast = False
        model.has_cache = True


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("iwlab check_gpu", description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="tiny models, to try the check itself")
    is_tiny = parser.parse_args(arguments).tiny
    devices.check_usable()
    loading.dedicate_process()
    rng = random.Random(0)
    failed = False
    words = rng.choices(["".join(rng.choices(string.ascii_lowercase, k=4)) for _ in range(400)], k=5_000)
    is_quick = devices.kind() == "cuda"
    items = 4 if is_quick else 1
    seeds = 10 if is_quick else 1
    print(f"{devices.describe()}, torch {torch.__version__}; the weights are random")
    for name, (architecture, sizes) in MODELS.items():
        title = f"{name} (tiny)" if is_tiny else name
        print(f"{title:<42}{'prompts/s':>10}{'largest error, share':>22}")
        with tempfile.TemporaryDirectory() as folder:
            _save(Path(folder), architecture, sizes | TINY if is_tiny else sizes, words)
            for way, speed, error, passed in _check(Path(folder), words, items, seeds):
                print(f"  {way:<40}{speed:>10,.1f}{error:>22.1e}{'' if passed else '  FAILED'}", flush=True)
                failed |= not passed
    if not is_quick:
        print("Running out of memory is forced on CUDA devices only.")
    if failed:
        raise Refusal("This device does not score as plain float32 passes do.")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except Refusal as refusal:
        sys.exit(str(refusal))
