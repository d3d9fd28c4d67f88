"""A study's results from plain data, which the site and an export's own files can both supply."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from analysis.science import cells, cloze, comparison, contrasts, likeness, pooling, scores, verdicts, versions
from analysis.science.cells import Answers, Cell, Codes, Layout
from analysis.science.comparison import Row, Tables
from analysis.science.designs import Offer, Plan
from analysis.science.matching import Respondent
from analysis.science.scores import JS
from humanstudy.science.main_question import Question
from modelruns.science.predictions import Scores
from stimuli.languages import LANGUAGES
from stimuli.science.design import NORMAL, Design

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
    probabilities: scores.Probabilities = {}


@dataclass(frozen=True)
class Material:
    """`name` is the source of the `answers`, which are those of included people. `design` is the stimulus set's.

    `targets` are units by item. Where every text is intact, the layout has the one window 0.
    """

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
    targets: dict[int, str] = field(default_factory=dict)

    def results(self, options: Options) -> dict[str, Any]:
        options = replace(options, without_flagged=options.without_flagged or self.excludes_flagged)
        used, arguments = self._used(options), self._arguments(options)
        tables: Tables = {"exact": list(self._exact_curves()), "models": list(self._model_rows())}
        if used:
            tables |= self._norms(options)
            tables |= self._by_version(options, arguments, tables) if self.design.versions else self._tests(options)
        sizes = cells.sizes_of(arguments[2])
        return {
            "participants": len({answer.participant for answer in used}),
            "answers": sum(sizes.values()),
            "items": len(self.layout.items) // self.design.forms,
            "is_evened": self.shows_normal and not self.design.versions and cells.evened(arguments[1], sizes) != sizes,
            "tables": tables,
        }

    def _tests(self, options: Options) -> Tables:
        name, layout, people, models = arguments = self._arguments(options)
        if not layout.conditions:
            half, other = likeness.halves(people, comparison.generator(name))
            said = {
                key: one.answer(cells.sizes_of(half), np.random.default_rng(one.seed)) for key, one in models.items()
            }
            found = {source: likeness.agreement(layout, half, own) for source, own in ({name: other} | said).items()}
            return {
                "likeness": [{"source": key, "statistic": "agreement"} | one.columns() for key, one in found.items()]
            }
        tables = comparison.compare(*arguments) if self.shows_normal else {}
        tables["robustness"] = list(self._robustness(options))
        return tables | self._scored(options, arguments)

    def _norms(self, options: Options) -> Tables:
        merges = self._merges(options)

        def merged(unit: str) -> str:
            return merges.get(unit, unit)

        counts = cloze.counted((answer.cell, merged(answer.unit)) for answer in self._used(options))
        targets, people = {item: merged(unit) for item, unit in self.targets.items()}, {"source": self.name}
        tables = {
            "cloze": [people | row for row in cloze.cloze_rows(counts)],
            "norms": [people | row for row in cloze.norm_rows(counts, targets)],
        }
        # A model is also asked about the other script's forms of each answer, which matter only when they are folded.
        given = {(answer.cell[0], merged(answer.unit)) for answer in self.answers} | set(targets.items())
        tables["model_cloze"] = [
            {"source": model.source, "item": item, "unit": unit, "probability": intact}
            | {"cloze": own[unit] / own.total()}
            for model in self.models
            for item, known in model.probabilities.items()
            if (own := counts.get((item, NORMAL, None)))
            for unit, (intact, _) in known.items()
            if (item, merged(unit)) in given
        ]
        return tables

    def _by_version(self, options: Options, arguments: Arguments, known: Tables) -> Tables:
        """Every analysis for each version alone, and the versions compared. That comparison is the main question."""
        tables: Tables = defaultdict(list, exact=[])
        for index, version in enumerate(self.design.versions):
            others = set(self.layout.items) - set(self.layout.items[index :: self.design.forms])
            own = [answer for answer in self.answers if answer.cell[0] not in others]
            alone = replace(self, layout=self.layout.without(others), answers=own)
            for name, rows in (alone._tests(options) | {"exact": list(alone._exact_curves())}).items():
                tables[name] += (row | {"version": version} for row in rows)
        tables["versions"] = [
            about | row
            for about, values in self._version_values(options, arguments, known["norms"])
            for row in versions.contrast_rows(values, self.design.versions, self.layout.windows)
        ]
        first = [tables["versions"][0][part] for part in ("source", "measure", "condition")]
        declared = [row for row in tables["versions"] if [row["source"], row["measure"], row["condition"]] == first]
        main = [row | {"statistic": "difference"} for row in declared if row["window"] is None]
        return dict(tables) | {"main": main, "main_curve": []}

    def _version_values(
        self, options: Options, arguments: Arguments, norms: list[Row]
    ) -> Iterator[tuple[Row, np.ndarray]]:
        """Each [item, window] to compare; the first is the declared one."""
        name, layout, people, models = arguments
        people = versions.evened(layout, people, self.design.forms, comparison.generator(name))
        if not layout.conditions:
            about, given = {"source": name, "condition": NORMAL}, {row["item"]: row["predictability"] for row in norms}
            if self.targets:
                yield about | {"measure": "predictability"}, np.array([[given.get(i)] for i in layout.items], float)
            entropies = [[pooling.entropy(people[item, NORMAL, 0]).mean()] for item in layout.items]
            yield about | {"measure": "entropy"}, np.array(entropies)
            return
        if self.measure == JS:
            everybody = comparison.sources(name, layout, people, models)
            found = [(source.label["source"], source.even.mean(-1)) for source in everybody]
        else:
            found = [(self.name, self._score_means(options)[self.measure])]
        for source, values in found:
            for condition, own in list(zip(layout.conditions, values, strict=True))[::-1]:
                yield {"source": source, "measure": self.measure, "condition": condition}, own

    def _used(self, options: Options) -> list[Answer]:
        return [answer for answer in self.answers if not (options.without_flagged and answer.flagged)]

    def _merges(self, options: Options) -> Mapping[str, str]:
        return scores.merges(self.spellings, fold_traditional=options.fold_traditional)

    def _arguments(self, options: Options) -> Arguments:
        merges = self._merges(options)
        codes = Codes(lambda unit: merges.get(unit, unit))
        people = cells.gather(self.layout, ((answer.cell, answer.unit) for answer in self._used(options)), codes)
        matched = self.models if self.shows_normal else []
        models = {model.source: Respondent(model.scores.predictions, codes, model.seed) for model in matched}
        return self.name, replace(self.layout, apart=options.normal_apart), people, models

    def _score_means(self, options: Options) -> dict[str, np.ndarray]:
        """Each score's [condition, item, window]."""
        score, used = scores.Scorer(self.probabilities, self._merges(options)), self._used(options)
        return {
            measure: scores.cell_means(self.layout, ((one.cell, score(measure, one.cell[0], one.unit)) for one in used))
            for measure in scores.SCORES
        }

    def _statistic_rows(self, values: Mapping[str, np.ndarray]) -> list[Row]:
        """The drops and steps of each measure's [condition, item, window]."""
        return [
            {"source": self.name, "measure": measure} | row
            for measure, own in values.items()
            for row in comparison.statistic_rows(self.layout, own, {})
        ]

    def _scored(self, options: Options, arguments: Arguments) -> Tables:
        """The statistics of each score, and the main question's answer and curve in the declared measure."""
        layout = self.layout
        values = self._score_means(options) if self.probabilities else {}
        if self.measure == JS:
            values[JS] = comparison.Source(*arguments[:3]).even.mean(-1)
        rows = self._statistic_rows(values)
        tables = {"scores": [row for row in rows if row["measure"] != JS], "main": [], "main_curve": []}
        if (question := verdicts.main_question(layout)) and self.measure in values:
            place = self.measure, question.condition, question.distance, question.statistic
            tables["main"] = [r for r in rows if (r["measure"], r["condition"], r["distance"], r["statistic"]) == place]
            own = values[self.measure][layout.conditions.index(question.condition)]
            tables["main_curve"] = list(self._main_curve(question, own))
            if self.measure != JS:
                tables["expected_scores"] = list(self._expected_scores(question, options))
        return tables

    def _expected_scores(self, question: Question, options: Options) -> Iterator[Row]:
        """What studies of this size give if a model plays the people."""
        layout, answers = self.layout, len(self._used(options))
        plan = Plan((question.distance, *question.contrast.controls), tuple(layout.windows), self.measure)
        each = answers / len(layout.items) / len(layout.windows) / (len(layout.conditions) + self.shows_normal)
        # The model's answers have no spellings to merge, but they come in both scripts.
        scorer = scores.Scorer(self.probabilities, scores.merges({}, fold_traditional=options.fold_traditional))
        probabilities = {
            item: {unit: both for unit in known if (both := scorer.probabilities_of(item, unit))}
            for item, known in self.probabilities.items()
        }
        for model in self.models:
            offer = Offer.in_study(model.scores.predictions, layout)
            offer.probabilities, size = probabilities, max(1, round(each))
            if size <= offer.size and all(
                own <= self.probabilities.get(i, {}).keys() for i, own in offer.wanted().items()
            ):
                row = offer.simulator(plan, size).run(len(offer.items[question.distance]), fresh=True)
                expected, width, power = (
                    row[f"{part}_{question.statistic}"] for part in ("expected", "width", "power")
                )
                value, margin = expected or 0, (width or 0) / 2
                about = {"source": model.source, "condition": offer.condition, "distance": question.distance}
                spread = {"value": value, "low": value - margin, "high": value + margin, "power": power}
                yield about | {"measure": self.measure, "statistic": question.statistic} | spread

    def _main_curve(self, question: Question, values: np.ndarray) -> Iterator[Row]:
        """Each window less the last one short of the boundary, within items, so that their levels drop out."""
        windows, base = self.layout.windows, question.distance - 1
        for is_control, distances in enumerate(filter(None, [[question.distance], question.contrast.controls])):
            own = values[np.isin(self.layout.distances, distances)]
            about: Row = {"source": self.name, "measure": self.measure, "condition": question.condition}
            about |= {"distances": ", ".join(map(str, distances)), "control": bool(is_control)}
            for window in windows:
                change = contrasts.contrast(own, windows, {base: 0} if window == base else {window: 1, base: -1})
                yield about | {"window": window} | change.columns()

    def _robustness(self, options: Options) -> Iterator[Row]:
        """The statistics again, with one choice changed at a time: of the deficit, and of a scored study's scores."""
        for variant, (changed, chosen) in self._variants(options).items():
            about = {"variant": variant, "n_items": len(changed.layout.items)}
            if self.shows_normal:
                for source in comparison.sources(*changed._arguments(chosen)):
                    yield from (about | {"measure": JS} | row for row in source.effect_rows())
            # A score uses no answer to an intact text, so keeping those apart cannot change it.
            if self.measure != JS and self.probabilities and variant != "normal_apart":
                yield from (about | row for row in changed._statistic_rows(changed._score_means(chosen)))

    def _variants(self, options: Options) -> dict[str, tuple["Material", Options]]:
        """The choices that could change a result of this study."""
        applies = {
            "without_flagged": any(answer.flagged for answer in self.answers),
            "normal_apart": self.shows_normal,
            "fold_traditional": LANGUAGES[self.language].has_traditional_script,
        }
        variants = {
            name: (self, replace(options, **{name: True}))
            for name in applies
            if applies[name] and name not in options.chosen
        }
        if self.spellings:
            variants["spellings_apart"] = replace(self, spellings={}), options
        split = set().union(*(model.scores.split for model in self.models)) & set(self.layout.items)
        if 0 < len(split) < len(self.layout.items):
            variants["without_split_items"] = replace(self, layout=self.layout.without(split)), options
        return variants

    def _exact_curves(self) -> Iterator[Row]:
        if not self.layout.conditions:
            return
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
