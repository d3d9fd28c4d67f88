"""A model's own probability of each item's target, and of each of its alternatives, after the intact text."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from iwproject.errors import noop
from modelruns.kinds import RunKind
from modelruns.science.predictions import ItemScore
from modelruns.science.targets import in_passage
from modelruns.science.work import Cell, Item, Work
from stimuli.languages import LANGUAGES
from stimuli.science import answers
from stimuli.science.design import Design

if TYPE_CHECKING:
    from modelruns.models import Run
    from modelruns.science.scoring import Scorer


class Targets(RunKind):
    """On a set without targets, it only shows that the model loads, and makes it one of the set's models."""

    name = "targets"
    label = "Probabilities of the targets"
    title_note = noop("probabilities of the targets")
    has_results = True
    most_items_at_once = 2_000

    def asked(self, run: Run) -> object:
        """A set's digest does not cover its targets."""
        return list(run.stimuli.items.values_list("target", flat=True))

    def texts(self, work: Work, place: int) -> list[str]:
        return work.items[place].texts[:1]

    def prepare(self, scorer: Scorer, work: Work) -> None:
        scorer.given_texts(work.language)

    def score(self, scorer: Scorer, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        places = list(places)
        for place, surprisals in zip(places, target_surprisals(scorer, work, places), strict=True):
            yield replace(scorer.without_deficits(self.texts(work, place), {}), surprisals=surprisals)

    def predicted_cells(self, work: Work, place: int) -> Sequence[Cell]:
        return ()

    def is_about_item(self, work: Work, place: int, score: ItemScore) -> bool:
        return is_about_target(work.items[place], score)

    def prompts_per_item(self, design: Design, seeds: int) -> int:
        return 1


def target_surprisals(scorer: Scorer, work: Work, places: Sequence[int]) -> Iterator[dict[str, float]]:
    """For each item, by alternative. One with a character that the model does not know is left out."""
    items = [work.items[place] for place in places]
    asks = (_ask(item, work.language) for item in items)
    found = scorer.given_texts(work.language).surprisals(asks, slides=work.has_passages)
    for item, surprisals in zip(items, found, strict=True):
        by_alternative = zip(_alternatives(item), surprisals.tolist(), strict=True)
        yield {alternative: surprisal for alternative, surprisal in by_alternative if math.isfinite(surprisal)}


def is_about_target(item: Item, score: ItemScore) -> bool:
    return score.surprisals.keys() <= set(_alternatives(item))


def _ask(item: Item, language: str) -> tuple[str, list[str]]:
    if not (item.next_word and item.target):
        return item.texts[0], _alternatives(item)
    prompt, word = in_passage(item.texts[0], item.next_word, LANGUAGES[language])
    return prompt, [word]


def _alternatives(item: Item) -> list[str]:
    """A passage's word, such as `and/or`, has no alternatives."""
    if item.next_word and item.target:
        return [item.target]
    return list(dict.fromkeys(answers.alternatives(item.target)))
