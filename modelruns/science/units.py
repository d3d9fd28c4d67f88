"""Scoring the very prompts that people saw, by the unit in which people's answers are pooled."""

from collections.abc import Mapping

import torch

from modelruns.science import work
from modelruns.science.characters import FirstCharacters
from modelruns.science.divergence import jensen_shannon
from modelruns.science.first_words import FirstWords
from modelruns.science.grid import describe_prompts
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import ItemScore
from modelruns.science.searches import follow
from modelruns.science.work import Cell
from stimuli.languages import Language
from stimuli.science.design import Design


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

        deficits = jensen_shannon(torch.stack(wholes)[1:], wholes[0]).cpu().numpy()
        continued = self.model.vocabulary.encode([ordered[0] + self.language.joiner_after(ordered[0]) + target])[0]
        return ItemScore(
            deficits.reshape(len(design.conditions), len(design.windows), 1),
            *describe_prompts(self.model, ordered, prompts),
            predictions=dict(zip(cells, said, strict=True)),
            is_split=bool(target) and continued[: len(prompts[0])] != prompts[0],
        )
