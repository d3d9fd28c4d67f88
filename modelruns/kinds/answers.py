"""A model's own answers to the prompts that people see: sampled first words, or a distribution of first characters.

For a researcher's own items it also has the targets' surprisals.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from iwproject.errors import Refusal
from modelruns.kinds import RunKind
from modelruns.kinds.targets import is_about_target, target_surprisals
from modelruns.science.predictions import UNRESOLVED, ItemScore
from modelruns.science.work import Cell, Work, cells

if TYPE_CHECKING:
    from modelruns.models import Run
    from modelruns.science.scoring import Scorer
    from stimuli.models import StimulusSet

# Thirty times the paper's study; each prompt has a probability for some 20,000 characters.
MAX_CHINESE_PROMPTS = 10_000


class Answers(RunKind):
    name = "answers"
    label = "Answers to a set for people"
    has_results = True
    has_deficits = True
    is_defined_by_its_set = True

    def check_size(self, stimuli: StimulusSet, prompts: int) -> None:
        if not stimuli.is_sampled and prompts > MAX_CHINESE_PROMPTS:
            raise Refusal(
                "A model answers at most {most:,} Chinese prompts; use fewer items.", most=MAX_CHINESE_PROMPTS
            )

    def texts(self, work: Work, place: int) -> list[str]:
        return work.items[place].texts

    def prepare(self, scorer: Scorer, work: Work) -> None:
        scorer.for_language(work.language)

    def score(self, scorer: Scorer, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        unit_scorer = scorer.for_language(work.language)
        for place in places:
            texts = dict(zip(cells(work.design), self.texts(work, place), strict=True))
            target = work.items[place].target
            score = unit_scorer.score(texts, target, work.design, work.request.samples)
            if target and not work.design.is_drawn:
                (surprisals,) = target_surprisals(scorer, work, [place])
                score = replace(score, surprisals=surprisals)
            yield score

    def predicted_cells(self, work: Work, place: int) -> Sequence[Cell]:
        return cells(work.design)

    def is_about_item(self, work: Work, place: int, score: ItemScore) -> bool:
        return is_about_target(work.items[place], score)

    def provenance(self, run: Run) -> dict[str, Any]:
        if run.stimuli.is_sampled:
            return {"samples": run.samples}
        return {"unresolved": UNRESOLVED}
