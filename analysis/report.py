"""Results in words and tables, for the dashboard and for the reports that stand alone."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from analysis import question, studies
from analysis.figures.figure import Figure
from analysis.figures.models import Labels
from analysis.figures.names import short_names
from analysis.figures.people import MAIN, NAMES
from analysis.science import verdicts
from analysis.science.cells import REPEATS
from analysis.science.comparison import MATCHED, Row, Tables
from analysis.science.scores import FLOOR, JS
from humanstudy import responses
from humanstudy.models import Participant, Study
from iwproject import __version__
from modelruns.models import Run
from stimuli.boundaries import BOUNDARIES
from stimuli.models import StimulusSet
from stimuli.science.design import format_lengths

NORMS_SHOWN = 200


def context(study: Study, content: dict[str, Any], options: studies.Options) -> dict[str, Any]:
    """What both a study's page and its report show."""
    tables = content["tables"]
    names = short_names(row["source"] for row in tables["models"]) | {key: _(name) for key, name in NAMES.items()}
    variants = {
        "without_flagged": _("Without flagged participants"),
        "normal_apart": _("normal kept apart by window"),
        "fold_traditional": _("Traditional characters folded to simplified"),
        "spellings_apart": _("Without merging spellings"),
        "without_split_items": _("Without items that end inside a token"),
    }
    named = {
        table: [row | {"name": names[row["source"]], "variant": variants.get(row.get("variant"))} for row in rows]
        for table, rows in tables.items()
        if table not in ("items", "cloze", "model_cloze")
    }
    usual = [row | {"variant": _("Main analysis")} for row in named.get("effects", [])]
    scores = [row | {"variant": _("Main analysis")} for row in named.get("scores", [])]
    checked = [*usual, *(scores if study.measure != JS else []), *named.get("robustness", [])]
    main = next(iter(named.get("main", [])), None)
    place = main and [main.get(part) for part in ("condition", "distance", "statistic")]
    differing = {m["source"]: _differences(m["source"], named) for m in named["models"]}
    return {
        "study": study,
        "content": content,
        "tables": named,
        "notice": studies.notice(study, content["is_complete"]),
        "departures": [variants[name] for name in options.chosen],
        "several": len(study.conditions) > 1 or len(study.distances) > 1 or study.stimuli.design.versions,
        "question": question.described(study),
        "answer": question.answer(study, named.get("main", [])),
        "norms": [] if study.conditions else _norms(study, tables.get("norms", [])),
        "main": main,
        "expected": [
            row
            for row in named.get("expected" if study.measure == JS else "expected_scores", [])
            if [row["condition"], row["distance"], row["statistic"]] == place
        ],
        "effects": side_by_side([row for row in usual if row["estimator"] != MATCHED]),
        "scores": side_by_side([_by_measure(row) for row in scores]),
        "differences": side_by_side(named.get("differences", []), lambda row: row in (differing[row["source"]] or [])),
        "robustness": side_by_side([_by_measure(row) for row in checked if row.get("estimator") != MATCHED]),
        "squared": side_by_side([r for r in named.get("squared_effects", []) if r["source"] in NAMES]),
        "reading": list(_reading(study, named["models"], differing)),
    }


def _by_measure(row: Row) -> Row:
    """A row of a score is named after the score, since all of them have the same source."""
    if row.get("measure", JS) == JS:
        return row
    return row | {"name": _(row["measure"]), "source": row["measure"]}


def _norms(study: Study, rows: list[Row]) -> list[Row]:
    names = study.stimuli.item_names()
    return [row | {"name": " ".join(map(str, names[row["item"]]))} for row in rows[:NORMS_SHOWN]]


def _differences(source: str, tables: Tables) -> list[Row] | None:
    return verdicts.differences([row for row in tables.get("differences", []) if row["source"] == source])


def runs_context(tables: Tables) -> dict[str, Any]:
    """What both the comparison of runs and its report show."""
    labels = Labels(tables["runs"])
    named = {
        name: [row | {"name": f"{labels.model(row)} · {labels.experiment(row)}"} for row in tables.get(name, [])]
        for name in ("effects", "pairs", "domains", "fits")
    }
    shown = {name: side_by_side(named[name]) for name in ("effects", "pairs", "domains")}
    models = [
        row | {"name": f"{labels.model(row)} − {labels.model({'run': row['other_run']})} · {labels.experiment(row)}"}
        for row in tables.get("model_pairs", [])
    ]
    return (
        shown | {"model_pairs": side_by_side(models)} | {"failed": [row for row in named["fits"] if row["r2"] is None]}
    )


def side_by_side(rows: Sequence[Row], is_bold: Callable[[Row], bool] = verdicts.is_evidence) -> dict[str, Any]:
    """One line for the rows that differ only in their statistic."""
    statistics = list(dict.fromkeys(row["statistic"] for row in rows))
    lines: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in rows:
        key = tuple(
            row.get(part)
            for part in ("variant", "run", "other_run", "source", "version", "domain", "condition", "distance")
        )
        line = lines.setdefault(key, row | {"cells": [None] * len(statistics)})
        line["cells"][statistics.index(row["statistic"])] = row | {"bold": is_bold(row)}
    return {"statistics": statistics, "lines": list(lines.values())}


def _reading(study: Study, models: list[Row], differing: Mapping[str, list[Row] | None]) -> Iterator[str]:
    for model in models:
        if rows := differing[model["source"]]:
            what = ", ".join(dict.fromkeys(_(row["statistic"]) for row in rows))
            yield _("The participants differ from {model} in: {what}.").format(model=model["name"], what=what)
            if model["source"] == study.simulated_from:
                yield _("They were sampled from that very model, so this is chance, as in up to one study in twenty.")
        elif rows is not None:
            told = _("No difference from {model} shows in drop, step or mean deficit; one may still exist.")
            yield told.format(model=model["name"])


def _embedded(figures: Sequence[Figure], drawn: Mapping[str, bytes]) -> list[tuple[Figure, str]]:
    return [(figure, b64encode(drawn[figure.name]).decode()) for figure in figures]


def _method(stimuli: StimulusSet) -> dict[str, Any]:
    design = stimuli.design
    return {
        "stimuli": stimuli,
        "design": design,
        "boundary": BOUNDARIES[design.boundary].method,
        "manipulation": design.change.method,
        "articles": stimuli.corpus.articles.count(),
        "distances": format_lengths(design.distances),
        "windows": format_lengths(design.windows),
    }


def render(
    study: Study,
    content: dict[str, Any],
    options: studies.Options,
    figures: Sequence[Figure],
    drawn: Mapping[str, bytes],
) -> str:
    """One HTML file that needs nothing else. `drawn` are the figures as SVG."""
    return render_to_string(
        "analysis/report.html",
        context(study, content, options)
        | _method(study.stimuli)
        | {
            "main_figures": _embedded([figure for figure in figures if figure.name == MAIN], drawn),
            "figures": _embedded([figure for figure in figures if figure.name != MAIN], drawn),
            "flow": responses.flow(study),
            "imported": study.participants.filter(origin=Participant.Origin.IMPORTED).count(),
            "options": options,
            "distances": format_lengths(tuple(study.distances)),
            "windows": format_lengths(tuple(study.windows)),
            "language": study.stimuli.language_rules,
            "runs": Run.objects.filter(pk__in=content["runs"]).order_by("model", "untrained"),
            "repeats": REPEATS,
            "floor": np.format_float_scientific(FLOOR, trim="-", exp_digits=1),
            "version": __version__,
        },
    )


def _item_count(stimuli: StimulusSet) -> int:
    """The versions of an item count as one."""
    return stimuli.items.count() // stimuli.design.forms


def render_runs(
    title: str, runs: Sequence[Run], tables: Tables, figures: Sequence[Figure], drawn: Mapping[str, bytes]
) -> str:
    methods = [
        _method(stimuli) | {"runs": [run for run in runs if run.stimuli == stimuli], "count": _item_count(stimuli)}
        for stimuli in dict.fromkeys(run.stimuli for run in runs)
    ]
    shown = {"title": title, "figures": _embedded(figures, drawn), "methods": methods, "version": __version__}
    return render_to_string("analysis/runs_report.html", runs_context(tables) | shown)
