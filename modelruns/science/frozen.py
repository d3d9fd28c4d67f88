"""Scoring the very prompts that people saw, by the unit in which people's answers are pooled."""

from collections.abc import Mapping

import torch

from modelruns.science import first_words
from modelruns.science.characters import FirstCharacters
from modelruns.science.divergence import jensen_shannon
from modelruns.science.grid import describe_prompts
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import ItemScore
from stimuli.science.design import NORMAL, Design
from stimuli.science.words import JOINER

Cell = tuple[str, int | None]
# The most tokens that follow a prompt while its first unit is spelt out.
_SPARE = {"zh": 3, "en": first_words.MAX_TOKENS - 1}


class Respondent:
    """A model that answers in one language: by first character in Chinese, by sampled first word in English."""

    def __init__(self, model: LanguageModel, language: str) -> None:
        self.model, self.language = model, language
        self._units = FirstCharacters(model) if language == "zh" else first_words.FirstWords(model)

    def score(self, texts: Mapping[Cell, str], target: str, design: Design, samples: int) -> ItemScore:
        """One item, from its text for each (condition, window). English deficits are between next tokens."""
        cells: list[Cell] = [
            (NORMAL, None),
            *((name, window) for name in design.conditions for window in design.windows),
        ]
        ordered = [texts[cell] for cell in cells]
        prompts = self.model.encode(ordered, _SPARE[self.language])
        self.model.forget()
        predictions, wholes = {}, []
        for cell, text, prompt in zip(cells, ordered, prompts, strict=True):
            if isinstance(self._units, FirstCharacters):
                predictions[cell], whole = self._units.predict(prompt)
                wholes.append(torch.from_numpy(whole))
            else:
                wholes.append(self.model.predict_after(prompt, [()])[0].cpu())
                self.model.check_finite(wholes[-1])
                predictions[cell] = self._units.predict(prompt, wholes[-1].numpy(), samples, text)

        deficits = jensen_shannon(torch.stack(wholes[1:]), wholes[0]).float().numpy()
        continued = self.model.vocabulary.encode([ordered[0] + JOINER[self.language] + target])[0]
        return ItemScore(
            deficits.reshape(len(design.conditions), len(design.windows), 1),
            *describe_prompts(self.model, ordered, prompts),
            predictions=predictions,
            is_split=continued[: len(prompts[0])] != prompts[0],
        )
