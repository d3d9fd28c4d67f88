"""What goes into the export of a study, a stimulus set or a comparison of runs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from django.utils import translation

from analysis import needed_runs, report, studies
from analysis import runs as run_results
from analysis.exports.folder import Export
from analysis.figures import models as model_figures
from analysis.figures import people as people_figures
from analysis.science.comparison import EXACT, Row
from humanstudy import responses
from humanstudy.access import READERS, action
from humanstudy.models import Study
from humanstudy.studies import settings_of
from iwproject.actions import Actor, log
from modelruns import results
from modelruns.models import Run
from stimuli import sets
from stimuli.models import StimulusSet
from stimuli.science.answers import unit
from stimuli.science.design import NORMAL

LIKELIEST = 100
STUDY_TABLES = {
    "floor": "noise_floor",
    "squared": "squared_distances",
    **{name: name for name in ("falls", "differences", "squared_effects", "likeness", "robustness", "models")},
}


@action(*READERS, locks=False)
@translation.override("en")
def export_study(
    actor: Actor, study: Study, folder: Path, *, detail: bool = False, options: studies.Options | None = None
) -> None:
    options = options or studies.Options()
    content = studies.compute(study, options)
    tables, stimuli, source = content["tables"], study.stimuli, studies.source_of(study)
    runs = sorted(Run.objects.filter(pk__in=content["runs"]), key=lambda run: content["runs"].index(run.pk))
    notice = studies.notice(study, content["is_complete"])
    with Export(folder, study.name, [*models_of(runs), study.simulated_from], notice) as export:
        export.manifest["study"] = {
            "name": study.name,
            "simulated_from": export.names[study.simulated_from] or None,
            "complete": content["is_complete"],
            "flow": responses.flow(study),
            "analysis": asdict(options),
            "settings": settings_of(study),
        }
        export.add("responses", _responses(study, set(content["numbers"])))
        for person in responses.participants(study):
            who = {"participant": person.number, "source": source}
            export.add("participants", [person._asdict() | who | {"flags": " ".join(person.flags)}])
            export.add(
                "background", (who | {"question": key, "reply": text} for key, text in person.background.items())
            )

        about = {"unit_type": stimuli.language_rules.unit_name, "stimuli": stimuli.name}
        export.add("deficits", (row | about | {"deficit": row["value"]} for row in tables.get("curves", [])))
        export.add("effects", (row | about for row in tables.get("effects", [])))
        for name, table in STUDY_TABLES.items():
            export.add(table, tables.get(name, []))
        _add_models(export, [stimuli], runs)
        if detail:
            _add_detail(export, stimuli, runs, (row | about for row in tables.get("items", [])))

        figures = people_figures.figures(tables, notice)
        export.write(
            "report.html", report.render(study, content, options, figures, export.add_figures(figures)).encode()
        )
    log(actor, study, "Exported the answers and results")


def _responses(study: Study, analysed: set[int]) -> Iterator[Row]:
    """`included` says whom the results rest on, although somebody else may have finished since."""
    for trial in responses.responses(study):
        derived = {"unit": unit(trial.answer, study.language), "included": trial.participant in analysed}
        yield trial._asdict() | derived | {"source": studies.source_of(study)}


def export_stimuli(actor: Actor, stimuli: StimulusSet, folder: Path, *, detail: bool = False) -> None:
    runs = needed_runs.finished_runs(stimuli)
    with Export(folder, stimuli.name, models_of(runs)) as export:
        add_runs(export, runs, [stimuli])
        if detail:
            _add_detail(export, stimuli, runs)
    log(actor, stimuli, "Exported")


def export_runs(actor: Actor, runs: Sequence[Run], folder: Path) -> None:
    with Export(folder, "A comparison of model runs", models_of(runs)) as export:
        add_runs(export, runs)
    for run in runs:
        log(actor, run, "Exported")


def models_of(runs: Sequence[Run]) -> list[str]:
    return [name for run in runs for name in (run.model, run.source)]


def add_runs(export: Export, runs: Sequence[Run], stimulus_sets: Sequence[StimulusSet] = ()) -> None:
    _add_models(export, stimulus_sets or list(dict.fromkeys(run.stimuli for run in runs)), runs)
    export.add_figures(model_figures.figures(run_results.compute(runs)) if runs else [])


def _add_models(export: Export, stimulus_sets: Sequence[StimulusSet], runs: Sequence[Run]) -> None:
    export.manifest["stimuli"] = [_described(stimuli) for stimuli in stimulus_sets]
    export.manifest["runs"] = [
        run.provenance()
        | {"stimuli": run.stimuli.name, "source": export.names[run.source], "model": export.names[run.model]}
        for run in runs
    ]
    for stimuli in stimulus_sets:
        items = stimuli.items.values_list("number", "distance", "domain", "target", "article__title", "article__credit")
        columns = ("stimuli", "item", "distance", "domain", "target", "article", "credit")
        export.add("items", (dict(zip(columns, (stimuli.name, *item), strict=True)) for item in items))

    tables = run_results.compute(runs) if runs else {}
    units = {run.pk: {"unit_type": _exact_unit(run.stimuli)} for run in runs}
    export.add("deficits", (row | units[row["run"]] for row in _by_seed(tables.get("cells", []), "deficit")))
    export.add("effects", (row | units[row["run"]] for row in tables.get("effects", [])))
    if any(not run.stimuli.for_people for run in runs):
        export.add("seed_effects", _by_seed(tables["effects"], "value"))
        export.add("fits", _by_seed(tables["fits"], "r2"))
        export.add("residuals", tables["cells"])
    for name, table in (("domains", "domain_effects"), ("pairs", "paired_differences")):
        if tables.get(name):
            export.add(table, tables[name])


def _described(stimuli: StimulusSet) -> dict[str, Any]:
    corpus = stimuli.corpus
    return {
        "name": stimuli.name,
        "language": stimuli.language,
        "preset": stimuli.preset,
        "settings": stimuli.settings,
        "digest": stimuli.digest,
        "items_by_distance": sets.found(stimuli),
        "corpus": {"name": corpus.name, "digest": corpus.digest, "filters": corpus.filters, "dropped": corpus.dropped},
    }


def _exact_unit(stimuli: StimulusSet) -> str:
    return stimuli.language_rules.unit_name if stimuli.for_people and not stimuli.is_sampled else "next token"


def _by_seed(rows: Iterable[Row], column: str) -> Iterator[Row]:
    return (row | {"seed": seed, column: value} for row in rows for seed, value in enumerate(row.get("seeds", [])))


def _add_detail(export: Export, stimuli: StimulusSet, runs: Sequence[Run], pooled: Iterable[Row] = ()) -> None:
    export.stream("item_deficits", chain(pooled, *map(_item_deficits, runs)))
    if stimuli.for_people:
        export.stream("predictions", chain(*map(_predictions, runs)))
    seeds = max((run.seeds for run in runs), default=1)
    with export.path("prompts.jsonl").open("w", encoding="utf-8", newline="\n") as file:
        for item in stimuli.items.iterator():
            for seed in range(seeds):
                for prompt in sets.prompts_of(stimuli, item, seed):
                    is_normal = prompt.condition == NORMAL
                    if not (is_normal and seed):
                        line = {"item": item.number, "condition": prompt.condition, "distance": item.distance}
                        line |= {"window": prompt.window, "seed": None if is_normal else seed, "text": prompt.text}
                        file.write(json.dumps(line, ensure_ascii=False) + "\n")


def _item_deficits(run: Run) -> Iterator[Row]:
    deficits, design = results.item_deficits(run), run.stimuli.design
    label = {"source": run.source, "estimator": EXACT, "stimuli": run.stimuli.name}
    for item, distance, values in zip(
        deficits.items.tolist(), deficits.distances.tolist(), deficits.values, strict=True
    ):
        for (condition, window, seed), value in np.ndenumerate(values):
            cell = {"condition": design.conditions[condition], "window": design.windows[window], "seed": seed}
            yield label | cell | {"item": item, "distance": distance, "deficit": value}


def _predictions(run: Run) -> Iterator[Row]:
    for (item, condition, window), said in results.predictions(run).items():
        prompt = {"source": run.source, "item": item, "condition": condition, "window": window}
        shares = (said.weights[:LIKELIEST] / said.weights.sum()).tolist()
        yield from (prompt | {"unit": u, "probability": p} for u, p in zip(said.units, shares, strict=False))
