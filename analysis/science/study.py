"""A study's results from plain data, which the site and an export's own files can both supply."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from analysis.science import cells, comparison, contrasts, scores, verdicts
from analysis.science.cells import Answers, Cell, Codes, Layout
from analysis.science.comparison import Row, Tables
from analysis.science.matching import Respondent
from modelruns.science.predictions import Scores
from stimuli.languages import LANGUAGES
from stimuli.science.design import Design

JS = "js"
Arguments = tuple[str, Layout, Answers, dict[str, Respondent]]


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


@dataclass(frozen=True)
class Material:
    """`name` is the source of the `answers`, which are those of included people. `design` is the stimulus set's."""

    name: str
    language: str
    design: Design
    layout: Layout
    measure: str
    shows_normal: bool
    excludes_flagged: bool
    answers: list[Answer]
    models: list[Model]
    spellings: dict[str, str] = field(default_factory=dict)
    probabilities: scores.Probabilities = field(default_factory=dict)

    def results(self, options: Options) -> dict[str, Any]:
        options = replace(options, without_flagged=options.without_flagged or self.excludes_flagged)
        used, arguments = self._used(options), self._arguments(options)
        tables: Tables = {"exact": list(self._exact_curves()), "models": list(self._model_rows())}
        if used and self.shows_normal:
            tables |= comparison.compare(*arguments)
            tables["robustness"] = list(self._robustness(options, arguments))
        if used:
            tables |= self._scored(used, arguments)
        sizes = cells.sizes_of(arguments[2])
        return {
            "participants": len({answer.participant for answer in used}),
            "answers": sum(sizes.values()),
            "items": len(self.layout.items),
            "is_evened": self.shows_normal and cells.evened(arguments[1], sizes) != sizes,
            "tables": tables,
        }

    def _used(self, options: Options) -> list[Answer]:
        return [answer for answer in self.answers if not (options.without_flagged and answer.flagged)]

    def _arguments(self, options: Options) -> Arguments:
        fold = _simplifier().convert if options.fold_traditional else str
        codes = Codes(lambda unit: fold(self.spellings.get(unit, unit)))
        people = cells.gather(self.layout, ((answer.cell, answer.unit) for answer in self._used(options)), codes)
        matched = self.models if self.shows_normal else []
        models = {model.source: Respondent(model.scores.predictions, codes, model.seed) for model in matched}
        return self.name, replace(self.layout, apart=options.normal_apart), people, models

    def _scored(self, used: list[Answer], arguments: Arguments) -> Tables:
        """The statistics of each score, and the main question's answer and curve in the declared measure."""
        score, layout = scores.Scorer(self.probabilities, self.spellings), self.layout
        values = {
            measure: scores.cell_means(layout, ((one.cell, score(measure, one.cell[0], one.unit)) for one in used))
            for measure in (scores.SCORES if self.probabilities else ())
        }
        if self.measure == JS:
            values[JS] = comparison.Source(*arguments[:3]).even.mean(-1)
        rows = [
            {"source": self.name, "measure": measure} | row
            for measure, own in values.items()
            for row in comparison.statistic_rows(layout, own, {})
        ]
        tables = {"scores": [row for row in rows if row["measure"] != JS], "main": [], "main_curve": []}
        if (question := verdicts.main_question(layout)) and self.measure in values:
            place = self.measure, question.condition, question.distance, "step"
            tables["main"] = [r for r in rows if (r["measure"], r["condition"], r["distance"], r["statistic"]) == place]
            own = values[self.measure][layout.conditions.index(question.condition)]
            tables["main_curve"] = list(self._main_curve(question, own))
        return tables

    def _main_curve(self, question: verdicts.Question, values: np.ndarray) -> Iterator[Row]:
        """Each window less the last one short of the boundary, within items, so that their levels drop out."""
        windows, base = self.layout.windows, question.distance - 1
        for is_control, distances in enumerate(filter(None, [[question.distance], question.step.controls])):
            own = values[np.isin(self.layout.distances, distances)]
            about: Row = {"source": self.name, "measure": self.measure, "condition": question.condition}
            about |= {"distances": ", ".join(map(str, distances)), "control": bool(is_control)}
            for window in windows:
                change = contrasts.contrast(own, windows, {base: 0} if window == base else {window: 1, base: -1})
                yield about | {"window": window} | change.columns()

    def _robustness(self, options: Options, arguments: Arguments) -> Iterator[Row]:
        """The three statistics again, with one choice changed at a time."""
        applies = {
            "without_flagged": any(answer.flagged for answer in self.answers),
            "normal_apart": True,
            "fold_traditional": LANGUAGES[self.language].has_traditional_script,
        }
        variants = {
            name: self._arguments(replace(options, **{name: True}))
            for name in applies
            if applies[name] and name not in options.chosen
        }
        if self.spellings:
            variants["spellings_apart"] = replace(self, spellings={})._arguments(options)
        name, layout, people, models = arguments
        split = set().union(*(model.scores.split for model in self.models)) & set(layout.items)
        if 0 < len(split) < len(layout.items):
            variants["without_split_items"] = name, layout.without(split), people, models
        for variant, changed in variants.items():
            about = {"variant": variant, "n_items": len(changed[1].items)}
            yield from (about | row for source in comparison.sources(*changed) for row in source.effect_rows())

    def _exact_curves(self) -> Iterator[Row]:
        own = np.ix_(
            np.array(self.layout.items) - 1,
            np.isin(self.design.conditions, self.layout.conditions),
            np.isin(self.design.windows, self.layout.windows),
        )
        for model in self.models:
            values = model.scores.deficits[..., 0][own].swapaxes(0, 1).astype(float)
            yield from ({"source": model.source} | row for row in comparison.curve_rows(self.layout, values))

    def _model_rows(self) -> Iterator[Row]:
        for model in self.models:
            left_out = float(np.mean([said.left_out for said in model.scores.predictions.values()]))
            counts = {"split_items": len(model.scores.split), "unknown_tokens": model.unknown_tokens}
            yield {"source": model.source, "left_out": left_out} | counts


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
