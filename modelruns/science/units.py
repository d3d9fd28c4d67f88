"""Scoring the very prompts that people saw, by the unit in which people's answers are pooled."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from modelruns.science import work
from modelruns.science.characters import FirstCharacters
from modelruns.science.divergence import jensen_shannon
from modelruns.science.first_words import FirstWords
from modelruns.science.grid import describe_prompts
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import ItemScore, Prediction
from modelruns.science.searches import follow
from modelruns.science.work import Cell
from stimuli.languages import Language
from stimuli.science.design import Design

NEGLIGIBLE = 1e-12


class UnitScorer:
    """A model that answers in one language: by sampled first word, or by first character."""

    def __init__(self, model: LanguageModel, language: Language) -> None:
        self.model = model
        self.language = language
        self._units = FirstWords(model, language) if language.is_sampled else FirstCharacters(model)

    def score(self, texts: Mapping[Cell, str], target: str, design: Design, samples: int) -> ItemScore:
        """One item, from its text for each (condition, window). Sampled deficits are between next tokens."""
        cells = work.cells(design)
        ordered = [texts[cell] for cell in cells]
        prompts = self.model.encode(ordered, self._units.SPARE_TOKENS)
        units = self._units
        searches = [
            units.search(samples, text) if isinstance(units, FirstWords) else units.search() for text in ordered
        ]
        said, wholes = zip(*follow(self.model, prompts, searches), strict=True)

        deficits = jensen_shannon(torch.stack(wholes)[1:], wholes[0]).float().numpy()
        continued = self.model.vocabulary.encode([ordered[0] + self.language.joiner + target])[0]
        return ItemScore(
            deficits.reshape(len(design.conditions), len(design.windows), 1),
            *describe_prompts(self.model, ordered, prompts),
            predictions=dict(zip(cells, said, strict=True)),
            is_split=bool(target) and continued[: len(prompts[0])] != prompts[0],
        )

    def score_words(self, texts: Mapping[Cell, str], words: Sequence[str]) -> ItemScore:
        """The probability of each of `words` after each text. All other answers are what is left out."""
        assert isinstance(self._units, FirstWords)
        ordered = list(texts.values())
        prompts = self.model.encode(ordered, self._units.SPARE_TOKENS)
        predictions = {}
        if words:
            searches = [self._units.probabilities(words) for _ in prompts]
            for cell, chances in zip(texts, follow(self.model, prompts, searches), strict=True):
                found = np.maximum(chances, NEGLIGIBLE)
                predictions[cell] = Prediction(list(words), found / found.sum(), False, 1 - found.sum())
        no_deficits = np.zeros((0, 0, 0), np.float32)
        return ItemScore(no_deficits, *describe_prompts(self.model, ordered, prompts), predictions=predictions)
