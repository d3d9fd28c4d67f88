"""A loaded model: prompts in, next-token distributions out, by the fast path where that is sound."""

import logging
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from iwproject.errors import Refusal
from modelruns.science import arithmetic, devices, trees
from modelruns.science.hub_kernels import without_hub_kernels
from modelruns.science.passes import MAX_COPIES, Passes
from modelruns.science.trees import Branches, Ending, Forest, Growth, Tokens, Tree
from modelruns.science.vocabulary import Vocabulary

T = TypeVar("T")
TREE_ATTENTION = "iwlab_prefix_tree"
AttentionInterface.register(TREE_ATTENTION, trees.attention)

# Tokens in a batch. A CPU is quickest when a layer's buffers stay in its cache, a GPU when it has much to do.
BUDGET = {"cpu": 2_048, "mps": 8_192, "cuda": 32_768}
# Prompts that share prefixes stay together beyond the budget, up to this many tokens.
LIMIT = 32_768
# A forward pass, however small, takes about as long as this many more tokens do.
PASS_COST = {"cpu": 32, "mps": 256, "cuda": 1_024}
# The endings of one prompt that a search puts into a tree at a time.
ENDINGS_IN_TREE = 256

logger = logging.getLogger(__name__)


class Family(NamedTuple):
    """Prompts that share prefixes, and the number of tokens to compute for them."""

    prompts: Sequence[Tokens]
    size: int


@dataclass
class Batch:
    """`tree` is None off the fast path. `size` is the number of tokens to compute, or fewer if a cache is used."""

    prompts: list[Tokens]
    tree: Branches | None
    size: int


class LanguageModel:
    def __init__(self, name: str, revision: str, network: Any, tokenizer: Any, precision: str) -> None:
        self.name = name
        self.revision = revision
        self.network = network
        self.precision = precision
        self.parameters = network.num_parameters()
        # What a run is told instead of `precision`, for a network that computes in a way of its own.
        self.own_arithmetic = ""
        self.device = network.get_input_embeddings().weight.device
        self.budget = BUDGET[self.device.type]
        self.limit = LIMIT
        # Whether prefix trees, and the network's own cache, were found to predict what plain passes do.
        self.is_fast = False
        self.has_cache = False
        self.shares_batches = self.device.type != "cpu"
        self.attention_kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

        config = network.config.get_text_config()
        self.vocabulary = Vocabulary(tokenizer, len(network.get_output_embeddings().weight), name)
        self.context = getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)
        # Beyond these lengths attention slides or positions are rescaled, which a tree knows nothing of.
        reaches = ("sliding_window", "attention_chunk_size", "original_max_position_embeddings")
        self._reach = min(filter(None, (getattr(config, name, None) for name in reaches)), default=float("inf"))
        self._rescales_beyond = getattr(config, "original_max_position_embeddings", None) or float("inf")
        self._layers = getattr(config, "num_hidden_layers", None)
        self._own_attention = self._attention = network.config._attn_implementation
        stacks = (part for part in network.modules() if isinstance(part, nn.ModuleList) and len(part) == self._layers)
        self._last_mlp = getattr(next(stacks, [None])[-1], "mlp", None)
        self._growths: dict[Ending, Growth] = {}
        self.passes = Passes(network, partial(self._run, self._own_attention), self.vocabulary.rows)

    @property
    def arithmetic(self) -> str:
        return self.own_arithmetic or self.precision

    @property
    def path(self) -> str:
        if self.is_fast:
            return "fast"
        return "cache" if self.has_cache else "plain"

    @property
    def endings_at_once(self) -> int:
        """How many endings of one prompt are remembered from one call of `predict_after` to the next."""
        return MAX_COPIES if self.path == "cache" else ENDINGS_IN_TREE

    def encode(self, texts: Sequence[str], spare: int = 0) -> list[list[int]]:
        return [tokens.tolist() for tokens in self.packed(texts, spare)]

    def packed(self, texts: Sequence[str], spare: int = 0) -> list[array]:
        """A prompt is refused, never cut, unless it leaves `spare` tokens of the model's context."""
        prompts = self.vocabulary.packed(texts)
        self.check_length(max(map(len, prompts)) + spare)
        return prompts

    def check_length(self, tokens: int) -> None:
        if self.context and tokens > self.context:
            raise Refusal(
                "A prompt needs {tokens:,} tokens, but {model} reads at most {context:,}; "
                "use a shorter span or another model.",
                tokens=tokens,
                model=self.name,
                context=self.context,
            )

    def batches(self, families: Iterable[Family]) -> Iterator[Batch]:
        """Fill batches up to the budget, in order, without parting a family."""
        prompts: list[Tokens] = []
        size = 0
        for family, tokens in families:
            if prompts and size + tokens > min(self.budget, self.limit):
                yield self._batch(prompts)
                prompts = []
                size = 0
            prompts += family
            size += tokens
        yield self._batch(prompts)

    def fits_tree(self, longest: float) -> bool:
        return self.is_fast and longest <= self._reach

    def uses_cache(self, longest: int) -> bool:
        return self.has_cache and not self.fits_tree(longest) and longest <= self._rescales_beyond

    def family(self, prompts: Sequence[Tokens]) -> Family:
        return Family(prompts, trees.size(prompts) if self.is_fast else sum(map(len, prompts)))

    def _batch(self, prompts: list[Tokens]) -> Batch:
        longest = max(map(len, prompts))
        if not self.fits_tree(longest):
            sequences = prompts if longest > self._rescales_beyond else trees.maximal(prompts)[0]
            return Batch(prompts, None, sum(map(len, sequences)))
        tree = Branches.of(prompts)
        return Batch(prompts, tree, len(tree.tokens))

    @torch.inference_mode()
    def reduce(self, batch: Batch, summarise: Callable[[Tensor], T]) -> list[T]:
        """Summarise the batch's distributions [prompt, token] where they lie: in order, in one piece or several.

        A batch that runs out of memory is halved, and no later one is tried at that size.
        """
        if batch.size <= self.limit or len(batch.prompts) == 1:
            try:
                return [summarise(self._logits(batch).softmax(-1))]
            except (RuntimeError, MemoryError) as error:
                self._shrink(error, batch.size, can_split=len(batch.prompts) > 1)
            devices.release_memory()
        half = len(batch.prompts) // 2
        parts = batch.prompts[:half], batch.prompts[half:]
        return [piece for part in parts for piece in self.reduce(self._batch(part), summarise)]

    def summarise(self, prompts: Sequence[Tokens], summarise: Callable[[int, Tensor], T]) -> list[T]:
        """Like `reduce`, for one batch. Each piece of its distributions comes with the index of its first prompt."""
        done = 0

        def in_turn(distributions: Tensor) -> T:
            nonlocal done
            summary = summarise(done, distributions)
            done += len(distributions)
            return summary

        return self.reduce(self._batch(list(prompts)), in_turn)

    def _shrink(self, error: Exception, size: int, *, can_split: bool) -> None:
        if not devices.is_out_of_memory(error):
            raise error
        if not can_split:
            raise Refusal("{model} runs out of memory on a single prompt.", model=self.name) from error
        self.limit = size * 2 // 3
        logger.warning("Out of memory; batches now hold at most %s tokens.", self.limit)

    def predict(self, prompts: Sequence[Tokens]) -> Tensor:
        """The probability of every next token, [prompt, token]."""
        return torch.cat(self.reduce(self._batch(list(prompts)), lambda p: p))

    @torch.inference_mode()
    def predict_after(self, asks: Sequence[tuple[Tokens, Sequence[Ending]]]) -> Tensor:
        """The same for each prompt with each of its endings. What was last computed for a prompt is used again."""
        longest = max(len(prompt) + max(map(len, endings)) for prompt, endings in asks)
        if not (self.fits_tree(longest) or self.uses_cache(longest)):
            return self.predict([[*prompt, *ending] for prompt, endings in asks for ending in endings])
        size = sum(len(endings) for _, endings in asks)
        if size <= max(1, self.limit):
            try:
                if self.fits_tree(longest):
                    return self._grow(asks)
                return torch.cat([self.passes.logits_after(*ask) for ask in asks]).softmax(-1)
            except (RuntimeError, MemoryError) as error:
                self._shrink(error, size, can_split=size > 1)
            devices.release_memory()
        (prompt, endings), *others = asks
        halves = [(prompt, endings[: len(endings) // 2]), (prompt, endings[len(endings) // 2 :])]
        return torch.cat([self.predict_after([ask]) for ask in (asks if others else halves)])

    def _grow(self, asks: Sequence[tuple[Tokens, Sequence[Ending]]]) -> Tensor:
        grown = [Growth.of(prompt, endings, self._nearest(prompt), self.device) for prompt, endings in asks]
        probabilities = self._tree_logits(Forest.of(grown)).softmax(-1)
        for (prompt, _), growth in zip(asks, grown, strict=True):
            self._growths[tuple(prompt)] = growth
            growth.earlier = []
        return probabilities

    def _nearest(self, prompt: Tokens) -> Growth | None:
        """Its own last tree, or else that of the prompt that has the longest beginning in common with it."""
        own = self._growths.get(tuple(prompt))
        if own:
            return own
        return self._growths.get(max(self._growths, key=partial(trees.shared_length, prompt), default=()))

    def forget(self) -> None:
        """Drop what `predict_after` remembers, so that even the rounding of what follows owes nothing to it."""
        self._growths = {}
        self.passes.forget()

    def check_finite(self, numbers: Tensor) -> None:
        if numbers.isfinite().all():
            return
        if self.arithmetic == "float16":
            raise Refusal(
                "{model} overflows in float16; run it in bfloat16, which needs no more memory.", model=self.name
            )
        raise Refusal(
            "{model} gives predictions that are not numbers in {precision}; try another checkpoint.",
            model=self.name,
            precision=self.arithmetic,
        )

    @without_hub_kernels()
    def _run(self, attention: str, **inputs: Any) -> Any:
        if attention != self._attention:
            self.network.set_attn_implementation(attention)
            self._attention = attention
        # cuDNN plans anew for every shape, and a tree's shapes change with each call.
        with arithmetic.computing_in(self.precision, self.device), sdpa_kernel(self.attention_kernels):
            return self.network(**inputs)

    def _logits(self, batch: Batch) -> Tensor:
        if batch.tree:
            return self._tree_logits(batch.tree.on(self.device))
        longest = max(map(len, batch.prompts))
        # Rescaled positions depend on the whole sequence's length, so a beginning cannot be read off a longer one.
        if longest > self._rescales_beyond:
            return self.passes.logits_apart(batch.prompts)
        if self.uses_cache(longest):
            return self.passes.logits(batch.prompts, PASS_COST[self.device.type])
        return self.passes.logits(batch.prompts)

    def _tree_logits(self, tree: Tree) -> Tensor:
        """Nothing reads the last layer's output at other nodes than the ends, so its MLP skips them."""

        def only_ends(module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            return inputs[0][:, tree.ends.to(inputs[0].device)], *inputs[1:]

        def among_zeros(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
            whole = output.new_zeros(1, len(tree.tokens), output.shape[-1])
            whole[:, tree.ends.to(output.device)] = output
            return whole

        mlp = self._last_mlp
        hooks = [mlp.register_forward_pre_hook(only_ends), mlp.register_forward_hook(among_zeros)] if mlp else []
        try:
            output = self._run(
                TREE_ATTENTION,
                input_ids=tree.tokens[None],
                position_ids=tree.positions[None],
                # When the model is spread, a tensor would be sent to the first GPU and needed on the last.
                logits_to_keep=tree.ends if len(getattr(self.network, "hf_device_map", "")) < 2 else tree.ends.tolist(),
                prefix_tree=tree,
                use_cache=False,
            )
        finally:
            for hook in hooks:
                hook.remove()
        if tree.layers_seen != self._layers:
            raise NotImplementedError("Some layers mix tokens in another way than attention.")
        return output.logits[0].to(self.device, torch.float32)
