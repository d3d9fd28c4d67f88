"""A study's results: its stored answers and model runs, put through the comparison."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from analysis import cache as store
from analysis import needed_runs, simulation
from analysis.figures.names import short_names
from analysis.science import cells, comparison
from analysis.science.cells import Answers, Codes, Layout
from analysis.science.comparison import Row
from analysis.science.matching import Respondent, answers_per_prompt
from humanstudy import progress, responses
from humanstudy.models import INCLUDED, Study
from modelruns import results
from modelruns.models import Run
from stimuli.science.answers import unit

SHOWN_UNITS = 6


@dataclass(frozen=True)
class Options:
    """Departures from the default analysis."""

    without_flagged: bool = False
    normal_apart: bool = False
    fold_traditional: bool = False

    @property
    def chosen(self) -> list[str]:
        return [name for name, value in asdict(self).items() if value]


def source_of(study: Study) -> str:
    return "simulated" if study.simulated_from else "human"


def notice(study: Study, is_complete: bool) -> str:
    """What a reader of any figure must know."""
    told = []
    if study.simulated_from:
        model = short_names([study.simulated_from])[study.simulated_from]
        told.append(_("Simulated: the answers were sampled from {model}, not given by people.").format(model=model))
    if not is_complete:
        told.append(_("Interim: the study is not complete."))
    return " ".join(told)


def _subject(study: Study, options: Options) -> str:
    return " ".join(["study", str(study.pk), *options.chosen])


def _inputs(study: Study) -> str:
    runs = [run.pk for run in needed_runs.finished_runs(study.stimuli)]
    design = [study.key, study.size, study.distances, study.windows, study.conditions, study.simulated_from]
    return store.digest(responses.fingerprint(study), runs, design)


def stored(study: Study, options: Options) -> tuple[dict[str, Any] | None, bool]:
    """The last results, and whether they are current. Results that rest on somebody who has left are not shown."""
    known, content = store.latest(_subject(study, options))
    if content is None or known == _inputs(study):
        return content, content is not None
    included = set(study.participants.filter(INCLUDED).values_list("pk", flat=True))
    return content if included >= set(content["people"]) else None, False


def compute(study: Study, options: Options) -> dict[str, Any]:
    """The current results, computed if need be."""
    subject = _subject(study, options)
    return store.current(subject, _inputs(study)) or progress.unless_withdrawn(
        study, lambda: (_inputs(study), Analysis(study).content(options)), lambda made: store.keep(subject, *made)
    )


class Analysis:
    """A study's answers and runs, read once."""

    def __init__(self, study: Study) -> None:
        self.study, self.name = study, source_of(study)
        self.people = list(study.participants.filter(INCLUDED).values_list("pk", flat=True))
        self.is_complete = study.is_complete
        self.rows = [row for row in responses.responses(study) if row.included]
        items = dict(study.stimuli.items.filter(distance__in=study.distances).values_list("number", "distance"))
        self.layout = Layout(list(items), np.array(list(items.values())), study.conditions, study.windows)
        self.sizes = cells.sizes_of(self._answers(Options(), Codes()))
        self.runs = [self._with_enough_samples(run) for run in needed_runs.finished_runs(study.stimuli)]
        self.predictions = {run.source: results.predictions(run) for run in self.runs}

    def _with_enough_samples(self, run: Run) -> Run:
        needed = max(answers_per_prompt(self.sizes).values())
        if not run.stimuli.is_sampled or run.samples >= needed:
            return run
        needed = max(needed, simulation.samples_needed(self.study))
        return needed_runs.scored(run.stimuli, run.model, untrained=run.untrained, samples=needed)

    def _answers(self, options: Options, codes: Codes) -> Answers:
        rows = (row for row in self.rows if not (options.without_flagged and row.flagged))
        given = (((r.item, r.condition, r.window), unit(r.answer, self.study.language) or r.answer) for r in rows)
        return cells.gather(self.layout, given, codes)

    def _arguments(self, options: Options) -> tuple[str, Layout, Answers, dict[str, Respondent]]:
        codes = Codes(_simplifier().convert) if options.fold_traditional else Codes()
        people = self._answers(options, codes)
        models = {source: Respondent(predictions, codes) for source, predictions in self.predictions.items()}
        return self.name, replace(self.layout, apart=options.normal_apart), people, models

    def content(self, options: Options) -> dict[str, Any]:
        arguments = self._arguments(options)
        sizes = cells.sizes_of(arguments[2])
        tables = {"exact": list(self._exact_curves()), "models": list(self._model_rows())}
        if any(sizes.values()):
            tables |= comparison.compare(*arguments)
            tables["robustness"] = list(self._robustness(options, arguments))
        return {
            "people": self.people,
            "numbers": sorted({row.participant for row in self.rows}),
            "participants": len(
                {row.participant for row in self.rows if not (options.without_flagged and row.flagged)}
            ),
            "answers": sum(sizes.values()),
            "items": len(self.layout.items),
            "is_complete": self.is_complete,
            "is_evened": cells.evened(arguments[1], sizes) != sizes,
            "runs": [run.pk for run in self.runs],
            "likeliest": self._likeliest(),
            "tables": tables,
        }

    def _robustness(
        self, options: Options, arguments: tuple[str, Layout, Answers, dict[str, Respondent]]
    ) -> Iterator[Row]:
        """The three statistics again, with one choice changed at a time."""
        applies = {
            "without_flagged": any(row.flagged for row in self.rows),
            "normal_apart": True,
            "fold_traditional": self.study.stimuli.language_rules.has_traditional_script,
        }
        variants = {
            name: self._arguments(replace(options, **{name: True}))
            for name in applies
            if applies[name] and name not in options.chosen
        }
        name, layout, people, models = arguments
        split = set().union(*(results.split_items(run) for run in self.runs)) & set(layout.items)
        if 0 < len(split) < len(layout.items):
            variants["without_split_items"] = name, layout.without(split), people, models
        for variant, changed in variants.items():
            for source in comparison.sources(*changed):
                yield from (
                    {"variant": variant, "n_items": len(changed[1].items)} | row for row in source.effect_rows()
                )

    def _exact_curves(self) -> Iterator[Row]:
        design = self.study.stimuli.design
        for run in self.runs:
            deficits = results.item_deficits(run)
            own = np.ix_(
                np.isin(deficits.items, self.layout.items),
                np.isin(design.conditions, self.layout.conditions),
                np.isin(design.windows, self.layout.windows),
            )
            values = deficits.values[..., 0][own].swapaxes(0, 1).astype(float)
            yield from ({"source": run.source} | row for row in comparison.curve_rows(self.layout, values))

    def _model_rows(self) -> Iterator[Row]:
        for run in self.runs:
            left_out = [prediction.left_out for prediction in self.predictions[run.source].values()]
            yield {
                "source": run.source,
                "left_out": float(np.mean(left_out)),
                "split_items": len(results.split_items(run)),
                "unknown_tokens": run.provenance()["unknown_tokens"],
            }

    def _likeliest(self) -> dict[str, dict[str, list[tuple[str, float]]]]:
        """Each prompt's likeliest units under each model, for the item pages."""
        shown: dict[str, dict[str, list[tuple[str, float]]]] = {}
        for source, predictions in self.predictions.items():
            for prompt, said in predictions.items():
                shares = (said.weights[:SHOWN_UNITS] / said.weights.sum()).round(3).tolist()
                shown.setdefault(str(prompt), {})[source] = list(zip(said.units, shares, strict=False))
        return shown


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
