"""Prompts as a prefix tree, so that a token which several of them share is computed once.

The network sees the tree's nodes as one long row with their true positions. Only attention needs the tree's
shape, and `attention` stands in for the network's own.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, as_tensor
from torch.nn.functional import scaled_dot_product_attention

Tokens = Sequence[int]
# The tokens that follow a prompt.
Ending = tuple[int, ...]
# A branch of at most this many tokens of its own is a twig. A bundle holds this many of the twigs' nodes.
TWIG = 4
BUNDLE = 32


@dataclass
class Tree:
    """The nodes to compute. `ends` are those whose predictions are wanted, one for each prompt."""

    tokens: Tensor
    positions: Tensor
    ends: Tensor
    layers_seen: int = field(default=0, init=False)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """Each is [node, head, dimension]."""
        raise NotImplementedError


def attention(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any) -> tuple[Tensor, None]:
    """An attention function as transformers calls it, with the tree among the options."""
    if mask is not None or any(options.get(name) is not None for name in ("softcap", "s_aux", "position_bias")):
        raise NotImplementedError("This attention is more than a softmax of products.")
    tree = options["prefix_tree"]
    query, key, value = (part[0].transpose(0, 1).to(value.dtype) for part in (query, key, value))
    mixed = tree.attend(query, key, value, options.get("scaling"))
    tree.layers_seen += 1
    return mixed[None], None


def _mix(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float | None) -> Tensor:
    """Each is [batch, node, head, dimension]; `mask` is [batch, query, key]."""
    shared = query.shape[2] // key.shape[2]
    if shared > 1:
        key = key.repeat_interleave(shared, 2)
        value = value.repeat_interleave(shared, 2)
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    return scaled_dot_product_attention(query, key, value, mask[:, None].to(query.device), scale=scale).transpose(1, 2)


def _gather(nodes: Tensor, index: Tensor) -> Tensor:
    return nodes.index_select(0, index.flatten().to(nodes.device)).unflatten(0, index.shape)


def _ranked(prompts: Sequence[Tokens]) -> tuple[list[int], np.ndarray, np.ndarray]:
    """The prompts' order when sorted, their tokens [rank, place], and which of those the prompt before lacks."""
    packed = [array("i", prompt).tobytes() for prompt in prompts]
    ranks = sorted(range(len(prompts)), key=packed.__getitem__)
    lengths = np.array([len(prompts[rank]) for rank in ranks])
    is_filled = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.full((len(ranks) + 1, lengths.max()), -1, np.intc)
    tokens[1:][is_filled] = np.frombuffer(b"".join(packed[rank] for rank in ranks), np.intc)
    return ranks, tokens[1:], np.logical_or.accumulate(tokens[1:] != tokens[:-1], axis=1) & is_filled


def maximal(prompts: Sequence[Tokens]) -> tuple[list[Tokens], list[int]]:
    """The prompts that begin no other one, and for every prompt the index of one of those that it begins.

    A causal model's pass over a prompt also gives its predictions after each of that prompt's beginnings.
    """
    packed = [array("i", prompt).tobytes() for prompt in prompts]
    kept: list[int] = []
    hosts = [0] * len(prompts)
    for index in sorted(range(len(prompts)), key=packed.__getitem__, reverse=True):
        if not (kept and packed[kept[-1]].startswith(packed[index])):
            kept.append(index)
        hosts[index] = len(kept) - 1
    return [prompts[index] for index in kept], hosts


def size(prompts: Sequence[Tokens]) -> int:
    """The number of nodes in their tree."""
    return int(_ranked(prompts)[2].sum())


def shared_length(one: Tokens, other: Tokens) -> int:
    """The number of tokens with which both begin."""
    differences = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


@dataclass
class Branches(Tree):
    """A whole tree at once. Each prompt's own nodes attend to its own path, and to nothing else.

    One mask over all nodes would cost the square of the tree's size. Instead, branches of like length are padded
    into blocks of (queries, keys, mask), and `order` finds each node among the blocks' rows. Twigs, such as the
    many answers to one prompt, go in bundles, so that the path that they share is not copied for each.
    """

    blocks: list[tuple[Tensor, Tensor, Tensor]]
    order: Tensor

    @classmethod
    def of(cls, prompts: Sequence[Tokens]) -> "Branches":
        """On the CPU, so that another thread may build it."""
        whole, hosts = maximal(prompts)
        ranks, tokens, is_own = _ranked(whole)
        owns = is_own.sum(1)
        lengths = (tokens >= 0).sum(1)
        branch_of, positions = is_own.nonzero()
        # Nodes are numbered row by row, so a shared node is the highest above it.
        node_numbers = is_own.cumsum().reshape(is_own.shape) - 1
        paths = np.maximum.accumulate(np.where(is_own, node_numbers, 0))
        ends = paths[np.argsort(ranks)[hosts], [len(prompt) - 1 for prompt in prompts]]

        # Steps of a factor 1.4 in a branch's own length, and of 4 in its path's.
        likeness = np.frexp(np.maximum(owns, 8) ** 2)[1] * 100 + np.frexp(lengths)[1] // 2
        blocks = []
        order = np.empty(len(positions), np.int64)
        rows = 0
        up_to = np.tri(lengths.max(), dtype=bool)
        for kind in np.unique(likeness[owns > TWIG]):
            alike = np.flatnonzero((likeness == kind) & (owns > TWIG))
            own = owns[alike, None]
            length = lengths[alike, None]
            steps = np.arange(own.max())
            longest = length.max()
            asking = np.minimum(length - own + steps, length - 1)
            queries = paths[alike[:, None], asking]
            order[queries[steps < own]] = rows + np.flatnonzero(steps < own)
            rows += queries.size
            blocks.append((as_tensor(queries), as_tensor(paths[alike, :longest]), as_tensor(up_to[asking, :longest])))
        on_twigs = np.flatnonzero(owns[branch_of] <= TWIG)
        if len(on_twigs):
            order[on_twigs] = rows + np.arange(len(on_twigs))
            blocks.append(_bundles(on_twigs, paths, branch_of, positions))
        return cls(as_tensor(tokens[is_own]).long(), as_tensor(positions), as_tensor(ends), blocks, as_tensor(order))

    def on(self, device: torch.device) -> "Branches":
        """Not named `to`, or accelerate would hand each layer of a spread model a copy."""
        blocks = [(queries.to(device), keys.to(device), mask.to(device)) for queries, keys, mask in self.blocks]
        places = self.tokens.to(device), self.positions.to(device), self.ends.to(device)
        return Branches(*places, blocks, self.order.to(device))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        query = query.contiguous()
        key = key.contiguous()
        value = value.contiguous()
        rows = [
            _mix(_gather(query, queries), _gather(key, keys), _gather(value, keys), mask, scale).flatten(0, 1)
            for queries, keys, mask in self.blocks
        ]
        return _gather(torch.cat(rows), self.order)


def _bundles(
    nodes: np.ndarray, paths: np.ndarray, branch_of: np.ndarray, positions: np.ndarray
) -> tuple[Tensor, Tensor, Tensor]:
    """A block whose rows are runs of these nodes, each run with all the keys that any of its nodes attends to."""
    width = min(BUNDLE, len(nodes))
    queries = np.pad(nodes, (0, -len(nodes) % width), mode="edge").reshape(-1, width)
    is_seen = np.arange(paths.shape[1]) <= positions[queries][..., None]
    seen = [np.unique(paths[branch_of[run]][own]) for run, own in zip(queries, is_seen, strict=True)]
    keys = np.zeros((len(queries), max(map(len, seen))), np.int64)
    mask = np.zeros((*queries.shape, keys.shape[1]), bool)
    for row, (run, own) in enumerate(zip(queries, seen, strict=True)):
        keys[row, : len(own)] = own
        is_on_path = paths[branch_of[run, None], positions[own]] == own
        mask[row, :, : len(own)] = is_on_path & (positions[own] <= positions[run, None])
    return as_tensor(queries), as_tensor(keys), as_tensor(mask)


@dataclass
class Growth(Tree):
    """A tree that takes over the keys and values it shares with the one before, and computes only the rest.

    It suits many short endings to one text: all its nodes lie under one mask.
    """

    # (parent, token) -> node, the roots' parent being -1; and each node's row in `memory`,
    # which holds keys and values by layer. `kept` are the rows taken over from `earlier`, the tree before's memory.
    nodes: dict[tuple[int, int], int]
    rows: np.ndarray
    mask: Tensor
    kept: Tensor
    earlier: list[tuple[Tensor, Tensor]]
    memory: list[tuple[Tensor, Tensor]]

    @classmethod
    def of(cls, text: Tokens, endings: Sequence[Ending], before: "Growth | None", device: torch.device) -> "Growth":
        nodes: dict[tuple[int, int], int] = {}
        known = before.nodes if before else {}
        # Each node's counterpart in the tree before. An end is computed anew even so, for its prediction.
        counterparts: dict[int, Any] = {-1: -1}

        def walk(node: int, tokens: Sequence[int]) -> int:
            for token in tokens:
                parent = node
                node = nodes.setdefault((parent, token), len(nodes))
                counterparts[node] = known.get((counterparts[parent], token))
            return node

        trunk = walk(-1, text)
        ends = [walk(trunk, ending) for ending in endings]
        counterparts.update(dict.fromkeys(ends))
        fresh = [node for node in nodes.values() if counterparts[node] is None]
        old = [node for node in nodes.values() if counterparts[node] is not None]
        rows = np.argsort(old + fresh)
        kept = before.rows[[counterparts[node] for node in old]] if before and old else np.empty(0, np.int64)

        sees = np.zeros((len(nodes) + 1, len(nodes)), bool)
        for (parent, _), node in nodes.items():
            sees[node] = sees[parent]
            sees[node, rows[node]] = True
        tokens = np.array([token for _, token in nodes])[fresh]
        mask = sees[fresh]

        def put(array: Any) -> Tensor:
            return torch.as_tensor(array, device=device)

        places = put(tokens), put(mask.sum(1) - 1), put(rows[ends] - len(old))
        return cls(*places, nodes, rows, put(mask), put(kept), before.memory if before else [], [])

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        if len(self.kept):
            old_key, old_value = self.earlier[len(self.memory)]
            key, value = (
                torch.cat([_gather(old_key, self.kept), key]),
                torch.cat([_gather(old_value, self.kept), value]),
            )
        self.memory.append((key, value))
        return _mix(query[None], key[None], value[None], self.mask[None], scale)[0]


@dataclass
class Forest(Tree):
    """Several trees in one pass. Only their attention is computed apart."""

    trees: Sequence[Tree]

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Forest":
        starts = accumulate((len(tree.tokens) for tree in trees), initial=0)
        ends = torch.cat([tree.ends + start for tree, start in zip(trees, starts, strict=False)])
        return cls(
            torch.cat([tree.tokens for tree in trees]), torch.cat([tree.positions for tree in trees]), ends, trees
        )

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        parts = (whole.split([len(tree.tokens) for tree in self.trees]) for whole in (query, key, value))
        return torch.cat([tree.attend(q, k, v, scale) for tree, q, k, v in zip(self.trees, *parts, strict=True)])
