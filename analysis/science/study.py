"""A study as plain data, which the site and an export's own files can both supply."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from analysis.science import cells, reference
from analysis.science.cells import Answers, Cell, Codes, Layout
from analysis.science.main_question import STEP
from analysis.science.matching import Respondent
from analysis.science.reference import Probabilities
from modelruns.science.predictions import Scores
from stimuli.science.design import Design
from stimuli.science.factors import Versions


@dataclass(frozen=True)
class Options:
    """Departures from the declared analysis."""

    without_flagged: bool = False
    normal_apart: bool = False
    fold_traditional: bool = False

    @property
    def chosen(self) -> list[str]:
        return [name for name, value in asdict(self).items() if value]


class Answer(NamedTuple):
    participant: int
    cell: Cell
    unit: str
    flagged: bool


class Model(NamedTuple):
    source: str
    seed: int
    scores: Scores
    unknown_tokens: int
    probabilities: Probabilities = {}


class Pool(NamedTuple):
    """The people's answers gathered by cell under the source `name`, and the models that can be matched to them."""

    name: str
    layout: Layout
    people: Answers
    models: dict[str, Respondent]


@dataclass(frozen=True)
class Material:
    """`name` is the source of the `answers`, which are those of included people. `design` is the stimulus set's.

    `versions` are those of the layout's items, and `targets` are units by item.
    """

    name: str
    language: str
    design: Design
    layout: Layout
    versions: Versions
    measure: str
    shows_normal: bool
    excludes_flagged: bool
    answers: list[Answer]
    models: list[Model]
    spellings: dict[str, str] = field(default_factory=dict)
    probabilities: Probabilities = field(default_factory=dict)
    targets: dict[int, str] = field(default_factory=dict)
    statistic: str = STEP
    outcome: str = ""

    def with_declared(self, options: Options) -> Options:
        """The options, with what the study itself declared."""
        return replace(options, without_flagged=options.without_flagged or self.excludes_flagged)

    def used(self, options: Options) -> list[Answer]:
        if options.without_flagged:
            return [answer for answer in self.answers if not answer.flagged]
        return self.answers

    def merges(self, options: Options) -> Mapping[str, str]:
        """The unit that each variant counts as."""
        return reference.merges(self.spellings, fold_traditional=options.fold_traditional)

    def pool(self, options: Options) -> Pool:
        merges = self.merges(options)
        codes = Codes(lambda unit: merges.get(unit, unit))
        people = cells.gather(self.layout, ((answer.cell, answer.unit) for answer in self.used(options)), codes)
        matched = self.models if self.shows_normal else []
        models = {model.source: Respondent(model.scores.predictions, codes, model.seed) for model in matched}
        return Pool(self.name, replace(self.layout, apart=options.normal_apart), people, models)

    def only(self, items: Collection[int]) -> "Material":
        """The same study with just the items that have these numbers."""
        kept = set(items)
        layout = self.layout.without(set(self.layout.items) - kept)
        answers = [answer for answer in self.answers if answer.cell[0] in kept]
        return replace(self, layout=layout, versions=self.versions.only(layout.items), answers=answers)
