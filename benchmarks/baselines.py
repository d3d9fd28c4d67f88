"""Other ways to get next-token distributions, for benchmarks.scoring to time. All are float32, in batches of 32."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from modelruns.science import checkpoints, devices

BATCH = 32
MINICONS = ["minicons==0.3.39", "wonderwords==3.0.1"]

Predict = Callable[[list[str]], Tensor]


def _load(model: str) -> tuple[Any, Any]:
    checkpoint = checkpoints.locate(model)
    checkpoint.fetch_weights()
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=torch.float32).to(devices.kind()), tokenizer


def paper(model: str) -> tuple[Any, Predict]:
    """Left padding, logits at every position, and five greedy decoding steps of which the first is used."""
    network, tokenizer = _load(model)

    def predict(texts: list[str]) -> Tensor:
        written = network.generate(
            **tokenizer(texts, padding=True, return_tensors="pt").to(network.device),
            do_sample=False,
            max_new_tokens=5,
            logits_to_keep=0,
            output_logits=True,
            return_dict_in_generate=True,
            pad_token_id=tokenizer.pad_token_id,
        )
        return written.logits[0].softmax(-1)

    return network, predict


def plain(model: str) -> tuple[Any, Predict]:
    """Left padding, and logits at the last position only."""
    network, tokenizer = _load(model)

    def predict(texts: list[str]) -> Tensor:
        inputs = tokenizer(texts, padding=True, return_tensors="pt").to(network.device)
        positions = (inputs.attention_mask.cumsum(1) - 1).clamp_min(0)
        return network(**inputs, position_ids=positions, logits_to_keep=1, use_cache=False).logits[:, -1].softmax(-1)

    return network, predict


def install_minicons() -> Path:
    """Install minicons into a cache folder of its own, since it is not a dependency of iwlab."""
    folder = platformdirs.user_cache_path("iwlab") / MINICONS[0].replace("==", "-")
    if not (folder / "minicons").is_dir():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder)]
        subprocess.run([*pip, *MINICONS], check=True)
    return folder


def minicons_scorer(model: str) -> Any:
    sys.path.append(str(install_minicons()))
    from minicons.scorer import IncrementalLMScorer

    network, tokenizer = _load(model)
    return IncrementalLMScorer(network, devices.kind(), tokenizer)


def minicons(model: str) -> tuple[Any, Predict]:
    scorer = minicons_scorer(model)
    return scorer.model, lambda texts: scorer.next_word_distribution(texts).exp()
