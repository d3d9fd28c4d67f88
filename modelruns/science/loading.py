"""Loading a causal language model, choosing its precision, and checking that its fast path is sound."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate import dispatch_model
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoModelForCausalLM, AutoTokenizer

from iwproject.errors import Refusal
from modelruns.science import arithmetic, checkpoints, devices
from modelruns.science.checkpoints import Checkpoint
from modelruns.science.divergence import jensen_shannon
from modelruns.science.errors import TooBig
from modelruns.science.language_model import LanguageModel

UNTRAINED_SEED = 0
# The mean JS, in nats, by which `auto` may differ from float32.
TOLERANCE = 1e-4

_PASSAGE = (
    "The ferry left an hour late, and nobody on the pier could say why. By the time it reached the island the "
    "shops had closed, so we walked up the hill in the dark and knocked at the only house that still had a light"
)
TRIAL = tuple(_PASSAGE[:end] for end in range(len(_PASSAGE)) if _PASSAGE[end] == " ")

logger = logging.getLogger(__name__)


def load(
    model: str | Path,
    *,
    untrained: bool = False,
    precision: str = "auto",
    revision: str = "",
    trial: Sequence[str] = TRIAL,
) -> LanguageModel:
    """Load a model by Hugging Face id or folder onto the best device. No code from the checkpoint is ever run.

    `auto` takes the first of the hardware's quick precisions that stays within `TOLERANCE` on the `trial` texts.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    checkpoint = checkpoints.locate(str(model), revision)
    config = _configuration(checkpoint)
    stored, places = _fit(checkpoint, config, precision)
    network = _untrained(config, stored, places) if untrained else _trained(checkpoint, stored, places)
    tokenizer = _read(checkpoint, AutoTokenizer)
    arithmetic.tune(network)
    devices.keep_freed_memory()

    loaded = LanguageModel(checkpoint.model, checkpoint.revision, network, tokenizer, stored)
    _check_causal(loaded)
    loaded.is_fast = _takes_fast_path(loaded)
    if stored == "float32":
        loaded.precision = _quickest(loaded, trial) if precision == "auto" else precision
        arithmetic.store_for(loaded.precision, network)
    if loaded.precision == "float32" and devices.prefers_onednn():
        arithmetic.multiply_with_onednn(network)
    return loaded


def _read(checkpoint: Checkpoint, kind: Any, **options: Any) -> Any:
    try:
        return kind.from_pretrained(checkpoint.folder, trust_remote_code=False, **options)
    except Exception as error:
        # Each file format has its own ways to be broken.
        if "trust_remote_code" in str(error):
            raise Refusal("{model} needs code of its own, which iwlab never runs.", model=checkpoint.model) from error
        cause = f"{type(error).__name__}: {error}".splitlines()[0].split(". ")[0][:200]
        raise Refusal("{model} cannot be loaded ({cause}).", model=checkpoint.model, cause=cause) from error


def _not_causal(model: str) -> Refusal:
    return Refusal("{model} is not a causal language model: it does not predict the next token.", model=model)


def _configuration(checkpoint: Checkpoint) -> Any:
    config = _read(checkpoint, AutoConfig)
    masked = any(name.endswith("ForMaskedLM") for name in config.architectures or [])
    if masked or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING or getattr(config, "is_encoder_decoder", False):
        raise _not_causal(checkpoint.model)
    return config


def _fit(checkpoint: Checkpoint, config: Any, precision: str) -> tuple[str, dict[str, Any]]:
    """The most exact precision in which the weights can be held, and their devices."""
    narrow = [*devices.quick_precisions(), "bfloat16"][0] if precision == "auto" else precision
    with torch.device("meta"):
        skeleton = AutoModelForCausalLM.from_config(config, dtype=torch.float32, trust_remote_code=False)
    room = devices.room()
    for stored in ("float32", narrow):
        arithmetic.store_for(stored, skeleton)
        if places := devices.layout(skeleton, room):
            return stored, places
    raise TooBig(
        "{model} needs {needed:.1f} GiB in {precision}, but {device} has {free:.1f} GiB free for it.",
        model=checkpoint.model,
        needed=sum(weight.nbytes for weight in skeleton.parameters()) / 2**30,
        precision=narrow,
        device=devices.describe(),
        free=sum(room.values()) / 2**30,
    )


def _trained(checkpoint: Checkpoint, stored: str, places: dict[str, Any]) -> Any:
    checkpoint.fetch_weights()
    network, report = _read(
        checkpoint,
        AutoModelForCausalLM,
        dtype=getattr(torch, stored),
        device_map=places,
        weights_only=True,
        output_loading_info=True,
    )
    if missing := report["missing_keys"]:
        raise Refusal(
            "{model} lacks weights that predicting the next token needs, such as {name}.",
            model=checkpoint.model,
            name=min(missing),
        )
    arithmetic.store_for(stored, network)
    return network.eval()


def _untrained(config: Any, stored: str, places: dict[str, Any]) -> Any:
    """Drawn in float32 on the CPU, so that every worker has the same weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(UNTRAINED_SEED)
        network = AutoModelForCausalLM.from_config(config, dtype=torch.float32, trust_remote_code=False)
    arithmetic.store_for(stored, network)
    return dispatch_model(network, places).eval()


def _probe(model: LanguageModel) -> list[list[int]]:
    """Prompts that part from a trunk at several depths, one of them a prefix of the others."""
    trunk = model.vocabulary.encode([_PASSAGE])[0][:12]
    return [trunk, trunk[:7], trunk[:3] + trunk[:3:-1], trunk[:7] + trunk[2:5], trunk[::-1]]


@torch.inference_mode()
def _check_causal(model: LanguageModel) -> None:
    """Transformers also loads encoders as causal models, though their tokens see what follows them."""
    trunk = _probe(model)[0]
    tokens = torch.tensor([trunk, trunk[:1] + trunk[:0:-1]], device=model.device)
    with arithmetic.computing_in(model.precision, model.device):
        first = model.network(input_ids=tokens, attention_mask=torch.ones_like(tokens)).logits[:, 0].float()
    model.check_finite(first)
    if not _agree(first[0].softmax(-1), first[1].softmax(-1), model.precision):
        raise _not_causal(model.name)


def _agree(p: torch.Tensor, q: torch.Tensor, precision: str) -> bool:
    if precision == "float32":
        return torch.allclose(p, q, rtol=2e-3, atol=1e-7)
    return bool(jensen_shannon(p, q).max() < 2e-3)


def _takes_fast_path(model: LanguageModel) -> bool:
    """Whether both kinds of tree predict what plain forward passes do."""
    prompts = _probe(model)
    trunk, endings = prompts[0][:3], [tuple(prompt[3:]) for prompt in prompts[:4]]
    plain = model.predict(prompts)
    model.is_fast = True
    try:
        model.predict_after(trunk, [endings[1]])
        grown = model.predict_after(trunk, endings)
        return _agree(model.predict(prompts), plain, model.precision) and _agree(grown, plain[:4], model.precision)
    except Exception as error:
        # An architecture that does not expect a tree may fail in any way.
        logger.info("%s takes the plain path: %r", model.name, error)
        return False
    finally:
        model.forget()


def _quickest(model: LanguageModel, trial: Sequence[str]) -> str:
    if candidates := devices.quick_precisions():
        prompts = model.encode(trial)
        exact = model.predict(prompts)
        for model.precision in candidates:
            if jensen_shannon(model.predict(prompts), exact).mean() <= TOLERANCE:
                return model.precision
    return "float32"
