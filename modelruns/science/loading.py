"""Loading a causal language model, choosing its precision, and checking that its fast path is sound."""

import logging
import math
import os
from collections.abc import Sequence
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate import dispatch_model
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
)

from iwproject.errors import Refusal
from modelruns.science import arithmetic, checkpoints, devices
from modelruns.science.checkpoints import Checkpoint
from modelruns.science.divergence import jensen_shannon
from modelruns.science.errors import TooBig
from modelruns.science.hub_kernels import building_without_hub_kernels
from modelruns.science.language_model import LanguageModel

UNTRAINED_SEED = 0
# The mean JS, in nats, by which `auto` may differ from float32.
TOLERANCE = 1e-4
# The same for our changes to a network. Without room for float32, transformers' own is wholly in 16 bits, and noisy.
UNCHANGED = {"float32": 1e-5, "bfloat16": 0.03, "float16": 0.03}
# The JS that rounding alone can put between two ways to one prediction. In float32 it moves a deficit by under 0.001.
ROUNDING = 1e-6
NARROW_ROUNDING = 2e-3
# The quantisations that transformers can turn back into plain weights, scales applied.
UNPACKED = ("fp8", "mxfp4")
SHORT = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}

_PASSAGE = (
    "The ferry left an hour late, and nobody on the pier could say why. By the time it reached the island the "
    "shops had closed, so we walked up the hill in the dark and knocked at the only house that still had a light"
)
TRIAL = tuple(_PASSAGE[:end] for end in range(len(_PASSAGE)) if _PASSAGE[end] == " ")

logger = logging.getLogger(__name__)


def dedicate_process() -> None:
    """For a process that does nothing but score. A notebook keeps its own allocator and logging."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    devices.keep_freed_memory()
    # NVIDIA's libraries obey this variable before anything that torch asks of them.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"


@building_without_hub_kernels()
def load(
    model: str | Path,
    *,
    untrained: bool = False,
    precision: str = "auto",
    revision: str = "",
    trial: Sequence[str] = TRIAL,
) -> LanguageModel:
    """Load a model by Hugging Face id or folder onto the best device. No code from the Hub is ever run.

    `auto` takes the first of the hardware's quick precisions that works and stays within `TOLERANCE` on the
    `trial` texts. Without room for float32, it takes the first 16-bit precision that does not overflow on them.
    """
    devices.check_usable()
    checkpoint = checkpoints.locate(str(model), revision)
    config = _configuration(checkpoint)
    if _is_bitsandbytes(config):
        return _load_quantised(checkpoint, config, untrained, precision)
    quick = devices.quick_precisions() if precision == "auto" else [precision]
    without_float32 = list(quick)
    if precision == "auto" and "bfloat16" not in quick:
        # It is slow on this hardware, but it has the range of float32 in half the memory.
        without_float32.append("bfloat16")
    holds_float32, places = _fit(checkpoint, config, without_float32[0])
    if not untrained:
        checkpoint.fetch_weights()

    def prepared(precision: str, trial: Sequence[str] = ()) -> LanguageModel:
        stored = "float32" if holds_float32 else precision
        network = _untrained(config, stored, places) if untrained else _trained(checkpoint, config, stored, places)
        loaded = LanguageModel(checkpoint.model, checkpoint.revision, network, _tokenizer(checkpoint, config), stored)
        _speed_up(loaded, precision, trial)
        return loaded

    *tried, last = [*quick, "float32"] if precision == "auto" and holds_float32 else without_float32
    for candidate in tried:
        try:
            return prepared(candidate, trial)
        except Exception as error:
            # An architecture may fail in 16 bits in any way. A fault of the model itself comes again in the last.
            logger.info("%s does not run in %s: %r", checkpoint.model, candidate, error)
        devices.release_memory()
    return prepared(last)


def as_it_is(name: str, revision: str, network: Any, tokenizer: Any) -> LanguageModel:
    """A network that we neither change nor trust with trees: it may be quantised, or carry hooks that count tokens."""
    if network.training:
        raise Refusal("{model} is in training mode, where dropout is on; call its eval() first.", model=name)
    model = LanguageModel(name, revision, network, tokenizer, "float32")
    model.own_arithmetic = _arithmetic_of(network)
    _check_causal(model)
    return model


def _is_bitsandbytes(config: Any) -> bool:
    return (getattr(config, "quantization_config", None) or {}).get("quant_method") == "bitsandbytes"


def _arithmetic_of(network: Any) -> str:
    """Such as `float32`, or `nf4/bf16` for weights of one kind that are multiplied in another."""
    if getattr(network, "is_loaded_in_4bit", False):
        settings = network.config.quantization_config
        computed_in = torch.bfloat16 if _bfloat16_layers(network) else settings.bnb_4bit_compute_dtype
        return f"{settings.bnb_4bit_quant_type}/{SHORT[computed_in]}"
    return "int8" if getattr(network, "is_loaded_in_8bit", False) else str(network.dtype).removeprefix("torch.")


def _bfloat16_layers(network: Any) -> list[Any]:
    """The 4-bit layers that bitsandbytes multiplies in bfloat16 on this processor, whatever type they ask for."""
    return [
        layer
        for layer in network.modules()
        if getattr(layer, "support_avx512bf16_for_cpu", False) and layer.weight.device.type == "cpu"
    ]


def _load_quantised(checkpoint: Checkpoint, config: Any, untrained: bool, precision: str) -> LanguageModel:
    if untrained or not find_spec("bitsandbytes"):
        raise Refusal(
            "{model} is quantised: scoring it needs the package bitsandbytes, and it has no untrained twin.",
            model=checkpoint.model,
        )
    checkpoint.fetch_weights()
    room = devices.room()
    network = _trained(checkpoint, config, "auto", {"": max(room, key=room.__getitem__)})
    # Every worker must compute in the type that the checkpoint asks for, whatever its processor.
    for layer in _bfloat16_layers(network):
        if layer.compute_dtype != torch.bfloat16:
            layer.support_avx512bf16_for_cpu = False
    model = as_it_is(checkpoint.model, checkpoint.revision, network, _tokenizer(checkpoint, config))
    if precision not in ("auto", model.arithmetic):
        raise Refusal("{model} computes in {own}; leave the precision at auto.", model=model.name, own=model.arithmetic)
    return model


def _speed_up(model: LanguageModel, precision: str, trial: Sequence[str]) -> None:
    """Make every change to the network, and check it against the network as transformers loaded it."""
    _check_causal(model)
    probe = _probe(model)
    untouched = model.predict(probe)
    arithmetic.tune(model.network)
    arithmetic.store_for(model.precision, model.network)
    if jensen_shannon(model.predict(probe), untouched).mean() > UNCHANGED[model.precision]:
        raise Refusal(
            "{model} predicts otherwise in iwlab than in transformers, so it is not scored.", model=model.name
        )
    model.is_fast = _takes_fast_path(model)
    if not model.fits_tree(math.inf):
        model.has_cache = _has_sound_cache(model)

    prompts = model.encode(trial) if trial else []
    if prompts:
        as_stored = model.predict(prompts)
        model.check_finite(as_stored)
    if precision != model.precision:
        model.precision = precision
        arithmetic.store_for(precision, model.network)
        if prompts and not jensen_shannon(model.predict(prompts), as_stored).mean() <= TOLERANCE:
            raise ArithmeticError("Its predictions are too far from those in float32.")


def _read(checkpoint: Checkpoint, kind: Any, **options: Any) -> Any:
    try:
        return kind.from_pretrained(checkpoint.folder, trust_remote_code=False, **options)
    except Exception as error:
        # Each file format has its own ways to be broken.
        if "trust_remote_code" in str(error):
            raise Refusal("{model} needs code of its own, which iwlab never runs.", model=checkpoint.model) from error
        cause = f"{type(error).__name__}: {error}".splitlines()[0].split(". ")[0][:200]
        raise Refusal("{model} cannot be loaded ({cause}).", model=checkpoint.model, cause=cause) from error


def _tokenizer(checkpoint: Checkpoint, config: Any) -> Any:
    if config.model_type == "mistral3":
        # Some were published with a wrong pattern for splitting words, which transformers corrects only on request.
        return _read(checkpoint, AutoTokenizer, fix_mistral_regex=True)
    return _read(checkpoint, AutoTokenizer)


def _auto_class(config: Any) -> Any:
    """The class that builds this architecture with a head for the next token, or None if it cannot continue text."""
    if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING:
        return AutoModelForCausalLM
    # Transformers lists most language models that can also read images apart. A captioner cannot do without an image.
    network_class = MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING.get(type(config), None)
    if network_class is not None and network_class.main_input_name == "input_ids":
        return AutoModelForImageTextToText
    return None


def _not_causal(model: str) -> Refusal:
    return Refusal("{model} is not a causal language model: it does not predict the next token.", model=model)


def _configuration(checkpoint: Checkpoint) -> Any:
    config = _read(checkpoint, AutoConfig)
    masked = any(name.endswith("ForMaskedLM") for name in config.architectures or [])
    if masked or _auto_class(config) is None or getattr(config, "is_encoder_decoder", False):
        raise _not_causal(checkpoint.model)
    # A checkpoint may name an attention of its own, which would come from the Hub.
    config._attn_implementation = None
    for part in (config, config.get_text_config()):
        quantisation = getattr(part, "quantization_config", None)
        if quantisation and not _is_bitsandbytes(config):
            if quantisation.get("quant_method") not in UNPACKED:
                raise _quantised(checkpoint.model)
            quantisation["dequantize"] = True
    return config


def _quantised(model: str) -> Refusal:
    return Refusal("{model} is quantised in a way that iwlab cannot score; use its original weights.", model=model)


def _fit(checkpoint: Checkpoint, config: Any, narrow: str) -> tuple[bool, dict[str, Any]]:
    """Whether the weights can be held in float32 rather than in `narrow`, and their devices."""
    with torch.device("meta"):
        skeleton = _auto_class(config).from_config(deepcopy(config), dtype=torch.float32, trust_remote_code=False)
    room = devices.room()
    for stored in ("float32", narrow):
        arithmetic.store_for(stored, skeleton)
        places = devices.layout(skeleton, room)
        if places:
            return stored == "float32", places
    raise TooBig(
        "{model} needs {needed:.1f} GiB in {precision}, but {device} has {free:.1f} GiB free for it.",
        model=checkpoint.model,
        needed=sum(weight.nbytes for weight in skeleton.parameters()) / 2**30,
        precision=narrow,
        device=devices.describe(),
        free=sum(room.values()) / 2**30,
    )


def _trained(checkpoint: Checkpoint, config: Any, stored: str, places: dict[str, Any]) -> Any:
    network, report = _read(
        checkpoint,
        _auto_class(config),
        config=config,
        dtype=getattr(torch, stored, stored),
        device_map=places,
        weights_only=True,
        output_loading_info=True,
    )
    missing = report["missing_keys"]
    if missing:
        raise Refusal(
            "{model} lacks weights that predicting the next token needs, such as {name}.",
            model=checkpoint.model,
            name=min(missing),
        )
    if any("weight_scale" in name for name in report["unexpected_keys"]):
        raise _quantised(checkpoint.model)
    return network.eval()


def _untrained(config: Any, stored: str, places: dict[str, Any]) -> Any:
    """Drawn in float32 on the CPU, so that every worker has the same weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(UNTRAINED_SEED)
        network = _auto_class(config).from_config(config, dtype=torch.float32, trust_remote_code=False)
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
    if not _agree(first[0].softmax(-1), first[1].softmax(-1), model.arithmetic):
        raise _not_causal(model.name)


def _agree(p: torch.Tensor, q: torch.Tensor, precision: str) -> bool:
    # Apple's GPUs have no float64.
    divergence = jensen_shannon(p.cpu().double(), q.cpu().double()).max()
    return bool(divergence < (ROUNDING if precision == "float32" else NARROW_ROUNDING))


def _takes_fast_path(model: LanguageModel) -> bool:
    """Whether both kinds of tree predict what plain forward passes do."""
    prompts = _probe(model)
    trunk = prompts[0][:3]
    endings = [tuple(prompt[3:]) for prompt in prompts[:4]]
    plain = model.predict(prompts)
    model.is_fast = True
    try:
        model.predict_after([(trunk, [endings[1]])])
        grown = model.predict_after([(trunk, endings), (prompts[4], [()])])
        return _agree(model.predict(prompts), plain, model.precision) and _agree(grown, plain, model.precision)
    except Exception as error:
        # An architecture that does not expect a tree may fail in any way.
        logger.info("%s takes no prefix tree: %r", model.name, error)
        return False
    finally:
        model.forget()


@torch.inference_mode()
def _has_sound_cache(model: LanguageModel) -> bool:
    """Whether copies of the network's own cache, taken further by one token or several, predict as plain passes do."""
    passes = model.passes
    prompts = _probe(model)
    trunk = prompts[0][:3]
    first_endings = [prompts[0][3:4], prompts[2][3:4]]
    next_endings = [prompts[2][3:5], prompts[0][3:5], prompts[2][3:]]
    plain = passes.logits([*prompts, *(trunk + ending for ending in next_endings)])
    try:
        passes.logits_after(trunk, first_endings)
        cached = torch.cat([passes.logits(prompts, least_saving=1), passes.logits_after(trunk, next_endings)])
        return _agree(cached.softmax(-1), plain.softmax(-1), model.precision)
    except Exception as error:
        # An architecture may keep its cache in any way.
        logger.info("%s is scored without its cache: %r", model.name, error)
        return False
    finally:
        model.forget()
