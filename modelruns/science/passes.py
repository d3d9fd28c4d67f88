"""Predictions by ordinary forward passes, for a network that cannot take a prefix tree.

Sequences of one length go together: without padding, any architecture gets them right. Tokens that several sequences
share are computed once, and the network's own cache is then copied for each of them, as beam search does.
"""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from modelruns.science import trees
from modelruns.science.trees import Ending, Tokens

# Each sequence in a pass has its own copy of the cache, which takes up to 30 MB in a model of 2 billion parameters.
MAX_COPIES = 32
MAX_CACHED_TOKENS = 8_192


@dataclass(frozen=True, eq=False)
class Cached:
    """The network's cache after some `sequences` of one length."""

    sequences: list[Ending]
    cache: Any

    @property
    def length(self) -> int:
        return len(self.sequences[0])


NOTHING = Cached([()], None)


class Passes:
    def __init__(self, network: Any, forward: Callable[..., Any], width: int) -> None:
        """`forward` runs the network, and `width` is the size of its vocabulary."""
        self.forward = forward
        self.device = network.get_input_embeddings().weight.device
        self.width = width
        parameters = inspect.signature(network.forward).parameters
        self._takes_rows = "logits_to_keep" in parameters
        # Older releases of transformers know only the second name, which newer ones are dropping.
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        self._remembered: list[Cached] = []

    def logits(self, prompts: Sequence[Tokens], least_saving: float = math.inf) -> Tensor:
        """[prompt, token]. A shared beginning gets a pass of its own where that saves `least_saving` tokens."""
        maximal, hosts = trees.maximal(prompts)
        sequences = [tuple(sequence) for sequence in maximal]
        shared = np.array([trees.shared_length(*neighbours) for neighbours in pairwise(sequences)])
        host_of = np.array(hosts)
        lengths = np.array([len(prompt) for prompt in prompts])
        logits = torch.empty(len(prompts), self.width, device=self.device)

        def compute(start: Cached, members: Sequence[int], end: int, *, is_kept: bool) -> Cached:
            """Take these sequences up to the length `end`, and read off the prompts that end on the way."""
            rows = np.flatnonzero(np.isin(host_of, members) & (lengths > start.length) & (lengths <= end))
            distinct = list(dict.fromkeys(sequences[member][:end] for member in members))
            from_end = (lengths[rows] - end - 1).tolist()
            found, cached = self._extend(start, distinct, -min(from_end, default=-1), is_kept=is_kept)
            places = [distinct.index(sequences[host][:end]) for host in host_of[rows]]
            logits[rows.tolist()] = found[places, from_end]
            return cached

        # The sequences are sorted, so those that begin alike are neighbours.
        pending = [(NOTHING, list(range(len(sequences))))]
        while pending:
            start, members = pending.pop()
            by_length = defaultdict(list)
            next_tokens = {member: sequences[member][start.length] for member in members}
            for _token, alike in groupby(members, next_tokens.get):
                group = list(alike)
                in_common = shared[group[:-1]]
                if (in_common - start.length).sum() >= least_saving:
                    pending.append((compute(start, group, in_common.min(), is_kept=True), group))
                else:
                    for member in group:
                        by_length[len(sequences[member])].append(member)
            for length, same_length in by_length.items():
                for part in _in_parts(same_length, length) if start.length else [same_length]:
                    compute(start, part, length, is_kept=False)
        return logits

    def logits_apart(self, prompts: Sequence[Tokens]) -> Tensor:
        """The same, for prompts that can share nothing, not even where one begins another."""
        logits = torch.empty(len(prompts), self.width, device=self.device)
        for length in set(map(len, prompts)):
            rows = [row for row, prompt in enumerate(prompts) if len(prompt) == length]
            logits[rows] = self._extend(NOTHING, [tuple(prompts[row]) for row in rows], 1, is_kept=False)[0][:, -1]
        return logits

    def logits_after(self, prompt: Tokens, endings: Sequence[Sequence[int]]) -> Tensor:
        """[ending, token]. The caches after the prompt and after the first endings are kept for the next call."""
        trunk = tuple(prompt)
        before = self._remembered
        kept = [one for one in before if one.sequences == [trunk[: one.length]]]
        if any(endings) and not any(one.length == len(trunk) for one in kept):
            kept.append(self._extend(_longest_start(trunk, before), [trunk], 1, is_kept=True)[1])

        sequences = [(*trunk, *ending) for ending in endings]
        groups = defaultdict(list)
        for row, sequence in enumerate(sequences):
            groups[_longest_start(sequence, [*before, *kept]), len(sequence)].append(row)
        logits = torch.empty(len(sequences), self.width, device=self.device)
        copies = 0
        for (start, length), rows in groups.items():
            for part in _in_parts(rows, length):
                copies += len(part)
                is_kept = copies <= _most_copies(length)
                found, cached = self._extend(start, [sequences[row] for row in part], 1, is_kept=is_kept)
                logits[part] = found[:, -1]
                if is_kept:
                    kept.append(cached)
        self._remembered = kept
        return logits

    def forget(self) -> None:
        self._remembered = []

    def _extend(self, start: Cached, sequences: list[Ending], last: int, *, is_kept: bool) -> tuple[Tensor, Cached]:
        """The logits after at least the `last` tokens of sequences of one length that begin as those of `start`."""
        tokens = torch.tensor([sequence[start.length :] for sequence in sequences], device=self.device)
        mask = torch.ones(len(sequences), len(sequences[0]), dtype=torch.long, device=self.device)
        inputs = {"input_ids": tokens, "attention_mask": mask, "use_cache": is_kept}
        if self._takes_rows:
            inputs["logits_to_keep"] = last
        if start.length:
            # A pass changes the cache that it is given.
            cache = deepcopy(start.cache)
            origins = [start.sequences.index(sequence[: start.length]) for sequence in sequences]
            cache.reorder_cache(torch.tensor(origins, device=self.device))
            inputs |= {self._cache_name: cache, "use_cache": True}
        output = self.forward(**inputs)
        logits = output.logits.to(self.device, torch.float32)
        return logits, Cached(sequences, output[self._cache_name]) if is_kept else NOTHING


def _longest_start(sequence: Ending, known: Iterable[Cached]) -> Cached:
    """It leaves at least the sequence's last token to compute."""
    fitting = (one for one in known if one.length < len(sequence) and sequence[: one.length] in one.sequences)
    return max(fitting, key=lambda one: one.length, default=NOTHING)


def _most_copies(length: int) -> int:
    return max(1, min(MAX_COPIES, MAX_CACHED_TOKENS // length))


def _in_parts(rows: list[int], length: int) -> Iterator[list[int]]:
    size = _most_copies(length)
    return (rows[first : first + size] for first in range(0, len(rows), size))
