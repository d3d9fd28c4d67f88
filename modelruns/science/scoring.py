"""The one scorer. The local worker, Celery and `iwlab score` differ only in where its work comes from and goes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
import transformers

from iwproject import __version__
from modelruns.kinds import kind_of
from modelruns.science import devices, grid, loading
from modelruns.science.given_texts import GivenTexts
from modelruns.science.language_model import LanguageModel
from modelruns.science.predictions import API, ItemScore, Prediction
from modelruns.science.units import UnitScorer
from modelruns.science.work import Cell, Settled, Work
from modelruns.science.writing import Writer
from stimuli.languages import LANGUAGES

if TYPE_CHECKING:
    from modelruns.science.api import Server
    from modelruns.workers.journal import Journal


class Scorer:
    """Holds one model, for as long as the work that comes needs the same."""

    model: LanguageModel
    # A worker sets this for each shard.
    journal: "Journal"

    def __init__(self) -> None:
        loading.dedicate_process()
        self.device = devices.describe()
        self._holds: tuple[object, ...] = ()
        self._unit_scorers: dict[str, UnitScorer] = {}
        self._given_texts: dict[str, GivenTexts] = {}
        self._servers: dict[str, Server] = {}
        self._asks_server = False

    def prepare(self, work: Work) -> Settled:
        """Load the model in the revision and precision that are settled, or else find both."""
        request = work.request
        settled = work.settled
        kind = kind_of(work)
        self._asks_server = kind.settled_without_model is not None
        if kind.settled_without_model:
            kind.prepare(self, work)
            return kind.settled_without_model
        if settled is None:
            self._load(work, request.asked_precision, revision="")
        elif self._holds != (request.model, request.untrained, settled.revision, settled.precision):
            self._load(work, settled.precision, settled.revision)
        kind.prepare(self, work)
        return settled_by(self.model)

    def _load(self, work: Work, precision: str, revision: str) -> None:
        if self._holds:
            del self.model
            self._holds = ()
            self._unit_scorers = {}
            self._given_texts = {}
        devices.release_memory()
        request = work.request
        self.model = loading.load(
            request.model, trial=work.trial, untrained=request.untrained, precision=precision, revision=revision
        )
        self._holds = (request.model, request.untrained, self.model.revision, self.model.arithmetic)

    def score(self, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        return kind_of(work).score(self, work, places)

    def score_grid(self, work: Work, places: Iterable[int], only: Sequence[str] = ()) -> Iterator[ItemScore]:
        """Score deficits between next tokens. With `only` some conditions, score just what their steps need."""
        spans = (work.items[place].span for place in places)
        return grid.score_items(self.model, spans, work.design, work.pool, work.request.seeds, only)

    def for_language(self, language: str) -> UnitScorer:
        """Return the model as one that answers in the language's units: words or characters."""
        if language not in self._unit_scorers:
            self._unit_scorers[language] = UnitScorer(self.model, LANGUAGES[language])
        return self._unit_scorers[language]

    def given_texts(self, language: str) -> GivenTexts:
        """Return the model as one that says how likely given texts are."""
        if language not in self._given_texts:
            self._given_texts[language] = GivenTexts(self.model, LANGUAGES[language])
        return self._given_texts[language]

    def writer(self, language: str) -> Writer:
        """Return the model as one that writes whole continuations."""
        return Writer(self.given_texts(language))

    def server(self, model: str) -> "Server":
        # Imported here, because the client takes a second to load and few runs need it.
        from modelruns.science.api import Server

        if model not in self._servers or self._servers[model].has_failed:
            self._servers[model] = Server(model.removeprefix(API))
        return self._servers[model]

    def without_deficits(self, texts: Sequence[str], predictions: dict[Cell, Prediction]) -> ItemScore:
        """Return the score of an item that has only predictions."""
        described = grid.describe_prompts(self.model, texts, self.model.vocabulary.packed(texts))
        return ItemScore(np.zeros((0, 0, 0), np.float32), *described, predictions=predictions)

    def facts(self) -> dict[str, str]:
        if self._asks_server:
            return {"device": "API", "path": "api", "iwlab": __version__, "torch": "", "transformers": ""}
        return facts(self.model)


def settled_by(model: LanguageModel) -> Settled:
    return Settled(model.revision, model.arithmetic, model.parameters)


def facts(model: LanguageModel) -> dict[str, str]:
    return {
        "device": devices.describe(),
        "path": model.path,
        "iwlab": __version__,
        "torch": str(torch.__version__),
        "transformers": transformers.__version__,
    }
