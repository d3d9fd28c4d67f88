"""The one scorer. The local worker, Celery and `iwlab score` differ only in where its work comes from and goes."""

from collections.abc import Iterable, Iterator

import torch
import transformers

from iwproject import __version__
from modelruns.science import devices, grid, loading
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import ItemScore
from modelruns.science.units import UnitScorer
from modelruns.science.work import Settled, Work, cells
from stimuli.languages import LANGUAGES


class Scorer:
    """Holds one model, for as long as the work that comes needs the same."""

    model: LanguageModel

    def __init__(self) -> None:
        loading.dedicate_process()
        self.device = devices.describe()
        self._holds: tuple[object, ...] = ()
        self._unit_scorers: dict[str, UnitScorer] = {}

    def prepare(self, work: Work) -> Settled:
        """Load the model in the revision and precision that are settled, or else find both."""
        request, settled = work.request, work.settled
        if not settled or self._holds != (request.model, request.untrained, settled.revision, settled.precision):
            if self._holds:
                del self.model
                self._holds, self._unit_scorers = (), {}
            devices.release_memory()
            precision, revision = (settled.precision, settled.revision) if settled else (request.asked_precision, "")
            options = {"untrained": request.untrained, "precision": precision, "revision": revision}
            self.model = loading.load(request.model, trial=work.trial, **options)  # type: ignore[arg-type]
            self._holds = (request.model, request.untrained, self.model.revision, self.model.arithmetic)
        if work.design.for_people and work.language not in self._unit_scorers:
            self._unit_scorers[work.language] = UnitScorer(self.model, LANGUAGES[work.language])
        return settled_by(self.model)

    def score(self, work: Work, numbers: Iterable[int]) -> Iterator[ItemScore]:
        design, request = work.design, work.request
        if not design.for_people:
            spans, only = (work.items[n].span for n in numbers), work.stage.conditions if work.stage else ()
            yield from grid.score_items(self.model, spans, design, work.pool, request.seeds, only)
            return
        scorer = self._unit_scorers[work.language]
        for number in numbers:
            item, texts = work.items[number], work.texts(number)
            if request.words:
                yield scorer.score_words(dict(zip(design.reference_cells, texts, strict=True)), item.words)
            else:
                yield scorer.score(dict(zip(cells(design), texts, strict=True)), item.target, design, request.samples)

    def facts(self) -> dict[str, str]:
        return facts(self.model)


def settled_by(model: LanguageModel) -> Settled:
    return Settled(model.revision, model.arithmetic, model.parameters)


def facts(model: LanguageModel) -> dict[str, str]:
    return {
        "device": devices.describe(),
        "path": "fast" if model.is_fast else "plain",
        "iwlab": __version__,
        "torch": str(torch.__version__),
        "transformers": transformers.__version__,
    }
