"""The probabilities of given units after each item of a set for people, intact and at its most damaged."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from iwproject.errors import noop
from modelruns.kinds import RunKind
from modelruns.science.predictions import ItemScore, Prediction
from modelruns.science.work import Cell, Work, cells
from stimuli.science.design import Design

if TYPE_CHECKING:
    from modelruns.science.scoring import Scorer

NEGLIGIBLE = 1e-12


class Words(RunKind):
    """Each unit's share of the answers that a person could give too."""

    name = "words"
    label = "Probabilities of given words"
    title_note = noop("scores for answers")
    most_items_at_once = 500
    whole_words = True

    def texts(self, work: Work, place: int) -> list[str]:
        by_cell = dict(zip(cells(work.design), work.items[place].texts, strict=True))
        return [by_cell[cell] for cell in work.design.reference_cells]

    def prepare(self, scorer: Scorer, work: Work) -> None:
        scorer.given_texts(work.language)

    def score(self, scorer: Scorer, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        places = list(places)
        asks = ((text, work.items[place].words) for place in places for text in self.texts(work, place))
        shares = scorer.given_texts(work.language).shares(asks, whole_words=self.whole_words, slides=work.has_passages)
        for place in places:
            words = work.items[place].words
            predictions = {}
            for cell in work.design.reference_cells:
                found = np.maximum(next(shares), NEGLIGIBLE)
                if words:
                    predictions[cell] = Prediction(list(words), found / found.sum(), False, 1 - found.sum())
            yield scorer.without_deficits(self.texts(work, place), predictions)

    def predicted_cells(self, work: Work, place: int) -> Sequence[Cell]:
        if not work.items[place].words:
            return ()
        return work.design.reference_cells

    def is_about_item(self, work: Work, place: int, score: ItemScore) -> bool:
        return all(prediction.units == work.items[place].words for prediction in score.predictions.values())

    def prompts_per_item(self, design: Design, seeds: int) -> int:
        return len(design.reference_cells)

    def probabilities(self, prediction: Prediction) -> dict[str, float]:
        """The weights are stored as shares of the words' joint probability."""
        weights = prediction.weights * (1 - prediction.left_out)
        return dict(zip(prediction.units, weights.tolist(), strict=True))


class FirstLetters(Words):
    """For a study that counts by first character, in a language with spaces."""

    name = "first-letters"
    label = "Probabilities of given first letters"
    whole_words = False
