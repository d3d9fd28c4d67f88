"""From a shard's row to its scores. This module imports torch: only a worker may import it, and does so late."""

from collections import defaultdict
from typing import Any

import torch
import transformers

from iwproject import __version__
from modelruns.models import Run, Shard
from modelruns.science import devices, grid, loading
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import ItemScore
from modelruns.science.units import Cell, UnitScorer
from stimuli.models import Prompt, StimulusSet
from stimuli.science.prompts import item_prompts

TRIAL_ITEMS = 8
TRIAL_PROMPTS = 64


class Scorer:
    """Holds one model, for as long as the shards that come need the same."""

    model: LanguageModel

    def __init__(self) -> None:
        loading.dedicate_process()
        self.device = devices.describe()
        self._holds: tuple[object, ...] = ()
        self._unit_scorers: dict[str, UnitScorer] = {}
        self._pools: dict[str, list[str]] = {}

    def prepare(self, run: Run) -> None:
        """Load the run's model in its revision and precision, settling both if no worker has yet."""
        run.refresh_from_db()
        if not run.precision:
            model = self._load(run, run.asked_precision, trial=self._trial(run))
            settled = {"revision": model.revision, "precision": model.precision, "parameters": model.parameters}
            Run.objects.filter(pk=run.pk, precision="").update(**settled)
            run.refresh_from_db()
        if self._holds != (run.model, run.untrained, run.revision, run.precision):
            self._load(run, run.precision, revision=run.revision)
        if run.stimuli.for_people and (language := run.stimuli.language) not in self._unit_scorers:
            self._unit_scorers[language] = UnitScorer(self.model, run.stimuli.language_rules)

    def _pool(self, stimuli: StimulusSet) -> list[str]:
        if stimuli.digest not in self._pools:
            self._pools = {stimuli.digest: stimuli.pool.words}
        return self._pools[stimuli.digest]

    def _load(self, run: Run, precision: str, **options: Any) -> LanguageModel:
        if self._holds:
            del self.model
            self._holds, self._unit_scorers = (), {}
        devices.release_memory()
        self.model = loading.load(run.model, untrained=run.untrained, precision=precision, **options)
        self._holds = (run.model, run.untrained, self.model.revision, self.model.precision)
        return self.model

    def _trial(self, run: Run) -> list[str]:
        """Some of the run's own prompts, of every kind, on which to try a precision."""
        stimuli = run.stimuli
        items = stimuli.items.filter(number__in=range(1, run.items + 1, -(-run.items // TRIAL_ITEMS)))
        spans = [item.span(stimuli.language) for item in items]
        texts = [prompt.text for span in spans for prompt in item_prompts(span, stimuli.design, 0, self._pool(stimuli))]
        return texts[:: -(-len(texts) // TRIAL_PROMPTS)]

    def score(self, shard: Shard) -> list[ItemScore]:
        run, stimuli = shard.run, shard.run.stimuli
        items = list(stimuli.items.filter(number__range=(shard.first, shard.last)))
        if not stimuli.for_people:
            spans = [item.span(stimuli.language) for item in items]
            return list(grid.score_items(self.model, spans, stimuli.design, self._pool(stimuli), run.seeds))
        texts: dict[int, dict[Cell, str]] = defaultdict(dict)
        for prompt in Prompt.objects.filter(item__stimuli=stimuli, item__number__range=(shard.first, shard.last)):
            texts[prompt.item_id][prompt.condition, prompt.window] = prompt.text
        scorer = self._unit_scorers[stimuli.language]
        if run.words is not None:
            cells = stimuli.design.reference_cells
            asked = [({cell: texts[i.pk][cell] for cell in cells}, run.words.get(str(i.number), [])) for i in items]
            return [scorer.score_words(*one) for one in asked]
        return [scorer.score(texts[item.pk], item.target, stimuli.design, run.samples) for item in items]

    def facts(self) -> dict[str, str]:
        return {
            "device": self.device,
            "path": "fast" if self.model.is_fast else "plain",
            "iwlab": __version__,
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
        }
