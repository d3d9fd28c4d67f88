"""The probabilities of given words after each item of a set for people, intact and at its most damaged."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from iwproject.errors import noop
from modelruns.kinds.answers import Answers
from modelruns.science.predictions import ItemScore, Prediction
from modelruns.science.work import Cell, Work, cells

if TYPE_CHECKING:
    from modelruns.science.scoring import Scorer


class Words(Answers):
    name = "words"
    label = "Probabilities of given words"
    has_deficits = False
    is_defined_by_its_set = False
    title_note = noop("scores for answers")

    def texts(self, work: Work, place: int) -> list[str]:
        by_cell = dict(zip(cells(work.design), work.items[place].texts, strict=True))
        return [by_cell[cell] for cell in work.design.reference_cells]

    def score(self, scorer: Scorer, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        unit_scorer = scorer.for_language(work.language)
        for place in places:
            texts = dict(zip(work.design.reference_cells, self.texts(work, place), strict=True))
            yield unit_scorer.score_words(texts, work.items[place].words)

    def predicted_cells(self, work: Work, place: int) -> Sequence[Cell]:
        if not work.items[place].words:
            return ()
        return work.design.reference_cells

    def is_about_item(self, work: Work, place: int, score: ItemScore) -> bool:
        return all(prediction.units == work.items[place].words for prediction in score.predictions.values())

    def probabilities(self, prediction: Prediction) -> dict[str, float]:
        """The weights are stored as shares of the words' joint probability."""
        weights = prediction.weights * (1 - prediction.left_out)
        return dict(zip(prediction.units, weights.tolist(), strict=True))
