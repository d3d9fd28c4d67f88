"""Following prompts' continuations. The distributions that a search is sent stay on the model's device."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import Any, TypeVar

from torch import Tensor

from modelruns.science.language_model import LanguageModel
from modelruns.science.trees import Ending, Tokens, shared_length

T = TypeVar("T")
# It yields endings to its prompt, is sent the next-token distribution after each, and returns what it found.
Search = Generator[Sequence[Ending], Tensor, T]
# Every prompt's keys and values are held meanwhile, and a pass's distributions.
PROMPTS = 8
ROWS = 512
ALIKE = 8


def follow(model: LanguageModel, prompts: Sequence[Tokens], searches: Sequence[Search[T]]) -> list[T]:
    if model.uses_cache(max(map(len, prompts), default=0)):
        return _in_turn(model, prompts, searches)
    groups = (slice(start, start + PROMPTS) for start in range(0, len(prompts), PROMPTS))
    return [found for group in groups for found in _together(model, prompts[group], searches[group])]


def _in_turn(model: LanguageModel, prompts: Sequence[Tokens], searches: Sequence[Search[T]]) -> list[T]:
    """A cache holds sequences of one length, so each prompt goes alone, after what it shares with others."""
    alike = defaultdict(list)
    for index, prompt in enumerate(prompts):
        alike[tuple(prompt[:ALIKE])].append(index)
    found = {}
    for first, *others in alike.values():
        model.forget()
        if others:
            in_common = min(shared_length(prompts[first], prompts[other]) for other in others)
            model.predict_after([(prompts[first][:in_common], [()])])
        for index in (first, *others):
            (found[index],) = _side_by_side(model, [prompts[index]], [searches[index]])
    return [found[index] for index in range(len(prompts))]


def _together(model: LanguageModel, prompts: Sequence[Tokens], searches: Sequence[Search[T]]) -> list[T]:
    """A tree holds several prompts, and a small pass costs nearly as much as a large one."""
    model.forget()
    return _side_by_side(model, prompts, searches)


def _side_by_side(model: LanguageModel, prompts: Sequence[Tokens], searches: Sequence[Search[T]]) -> list[T]:
    asking = {index: next(search) for index, search in enumerate(searches)}
    found: list[Any] = [None] * len(prompts)
    # Of prompts that begin alike one goes ahead, so that the others can take over its keys and values.
    due = sorted({tuple(prompts[index][:ALIKE]): index for index in reversed(asking)}.values())
    while due:
        for lot in list(_lots({index: len(asking[index]) for index in due})):
            predictions = model.predict_after([(prompts[index], asking[index]) for index in lot])
            model.check_finite(predictions[:, 0])
            for index, own in zip(lot, predictions.split([len(asking[index]) for index in lot]), strict=True):
                try:
                    asking[index] = searches[index].send(own)
                except StopIteration as end:
                    found[index] = end.value
                    del asking[index]
        due = list(asking)
    return found


def _lots(sizes: dict[int, int]) -> Iterator[list[int]]:
    lot: list[int] = []
    for index in sizes:
        if lot and sum(sizes[one] for one in [*lot, index]) > ROWS:
            yield lot
            lot = []
        lot.append(index)
    yield lot
