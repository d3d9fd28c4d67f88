"""A model's own probability of each item's target, and of each of its alternatives, after the intact text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from iwproject.errors import noop
from modelruns.kinds import RunKind
from modelruns.science.predictions import ItemScore, Prediction
from modelruns.science.work import Cell, Work
from stimuli.science import answers
from stimuli.science.design import NORMAL, Design

if TYPE_CHECKING:
    from modelruns.models import Run
    from modelruns.science.scoring import Scorer

INTACT = (NORMAL, None)


class Targets(RunKind):
    """An alternative with a character that the model does not know gets no surprisal."""

    name = "targets"
    label = "Probabilities of the targets"
    title_note = noop("probabilities of the targets")
    most_items_at_once = 2_000

    def asked(self, run: Run) -> object:
        """A set's digest does not cover its targets."""
        return list(run.stimuli.items.values_list("target", flat=True))

    def texts(self, work: Work, place: int) -> list[str]:
        return work.items[place].texts[:1]

    def prepare(self, scorer: Scorer, work: Work) -> None:
        scorer.given_texts(work.language)

    def score(self, scorer: Scorer, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        asks = [(self.texts(work, place)[0], _alternatives(work, place)) for place in places]
        for (text, alternatives), surprisals in zip(
            asks, scorer.given_texts(work.language).surprisals(asks), strict=True
        ):
            is_known = np.isfinite(surprisals)
            known = [alternative for alternative, kept in zip(alternatives, is_known, strict=True) if kept]
            yield scorer.without_deficits([text], {INTACT: Prediction(known, surprisals[is_known], False, 0)})

    def predicted_cells(self, work: Work, place: int) -> Sequence[Cell]:
        return [INTACT]

    def is_about_item(self, work: Work, place: int, score: ItemScore) -> bool:
        return set(score.predictions[INTACT].units) <= set(_alternatives(work, place))

    def prompts_per_item(self, design: Design, seeds: int) -> int:
        return 1


def _alternatives(work: Work, place: int) -> list[str]:
    return list(dict.fromkeys(answers.alternatives(work.items[place].target)))
