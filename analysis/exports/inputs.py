"""What an export needs besides its tables to be analysed again, and that reanalysis. Reading it runs no code."""

import csv
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from analysis.exports import results
from analysis.exports.folder import Export
from analysis.figures import models as model_figures
from analysis.figures import people as people_figures
from analysis.science import grid
from analysis.science.cells import Layout
from analysis.science.comparison import Row
from analysis.science.study import Answer, Material, Model, Options
from iwproject.errors import Refusal
from modelruns.science.predictions import Scores
from stimuli.science.answers import unit
from stimuli.science.design import Design

FORMAT = 1
LABELS = ("run", "stimuli", "language", "parameters")
ARRAYS = ("distances", "domains", "keys")
QUESTION = ("name", "language", "measure", "shows_normal", "excludes_flagged")


def write_run(export: Export, run: grid.Scored, scores: Scores, unit_type: str) -> Row:
    with zipfile.ZipFile(export.path(f"inputs/run-{run.run}.zip"), "w") as archive:
        for first, packed in scores.parts:
            archive.writestr(zipfile.ZipInfo(f"{first}.npz"), packed)
    about = {"source": export.names[run.source], "design": run.design.to_json(), "unit_type": unit_type}
    return about | {name: getattr(run, name) for name in LABELS} | {k: getattr(run, k).tolist() for k in ARRAYS}


def study_inputs(study: Material, options: Options, about: Row) -> Row:
    """Its answers, spellings and their probabilities are in the tables, and its models are the export's runs."""
    return {name: getattr(study, name) for name in QUESTION} | {
        "design": study.design.to_json(),
        "layout": asdict(study.layout) | {"distances": study.layout.distances.tolist()},
        "models": [{"seed": model.seed, "unknown_tokens": model.unknown_tokens} for model in study.models],
        "options": asdict(options),
        "targets": study.targets,
        "about": about,
    }


def write(export: Export, runs: Sequence[Row], study: Row | None = None) -> None:
    described = {"format": FORMAT, "name": export.name, "notice": export.description, "runs": runs, "study": study}
    export.write("inputs/analysis.json", json.dumps(described, ensure_ascii=False).encode())


def reanalyse(source: Path, out: Path) -> None:
    """`source` is an export's folder or ZIP file."""
    if out.resolve() == source.resolve() or (out / "inputs").exists():
        raise Refusal("{folder} holds an export; choose another folder.", folder=out)
    try:
        _reanalyse(zipfile.Path(source) if source.is_file() else source, out)
    except (FileNotFoundError, zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise Refusal(
            "{name} is not a whole export of iwlab 0.3 or later ({cause}).", name=source.name, cause=repr(error)[:200]
        ) from error


def _reanalyse(folder: Any, out: Path) -> None:
    inputs = json.loads((folder / "inputs/analysis.json").read_bytes())
    if inputs["format"] != FORMAT:
        raise Refusal("This export is in a newer format; update iwlab.")
    scores = [_scores(folder / f"inputs/run-{int(run['run'])}.zip") for run in inputs["runs"]]
    runs = [_scored(run, own) for run, own in zip(inputs["runs"], scores, strict=True)]
    with Export(out, inputs["name"], [run.source for run in runs], inputs["notice"]) as export:
        tables = grid.analyse(runs)
        if study := inputs["study"]:
            models = [Model(r.source, scores=s, **m) for r, s, m in zip(runs, scores, study["models"], strict=True)]
            export.items = {int(number): name for number, name in study["about"].pop("items").items()}
            found = _material(folder, study, models, export.items).results(Options(**study["options"]))["tables"]
            results.add_study(export, found, study["about"])
            export.add_figures(people_figures.figures(found, inputs["notice"]))
        elif runs:
            export.add_figures(model_figures.figures(tables))
        results.add_runs(export, tables, {run["run"]: run["unit_type"] for run in inputs["runs"]})


def _scored(run: Row, scores: Scores) -> grid.Scored:
    fields: Row = {name: run[name] for name in (*LABELS, "source")}
    fields.update({name: np.array(run[name]) for name in ARRAYS})
    return grid.Scored(design=Design.from_json(run["design"]), values=scores.deficits, **fields)


def _scores(path: Any) -> Scores:
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        return Scores(sorted((int(name.removesuffix(".npz")), archive.read(name)) for name in archive.namelist()))


def _rows(folder: Any, table: str) -> list[dict[str, str]]:
    """Without the apostrophe that keeps a spreadsheet from running a cell."""
    with (folder / f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
        return [{k: re.sub(r"^'(?=\s*[-=+@])", "", v) for k, v in row.items()} for row in csv.DictReader(file)]


def _material(folder: Any, study: Row, models: list[Model], names: Mapping[int, Sequence[Any]]) -> Material:
    numbers = {(str(label), version): number for number, (label, version) in names.items()}

    def item(row: Row) -> int:
        return numbers[row["item"], row["version"]]

    answers = [
        Answer(
            int(row["participant"]),
            (item(row), row["condition"], int(row["window"] or 0)),
            given,
            row["flagged"].lower() == "true",
        )
        for row in _rows(folder, "responses")
        if row["included"].lower() == "true" and (given := unit(row["answer"], study["language"]))
    ]
    probabilities: dict[int, dict[str, tuple[float, float]]] = defaultdict(dict)
    for row in _rows(folder, "reference"):
        probabilities[item(row)][row["unit"]] = float(row["intact"]), float(row["damaged"])
    said: dict[str, dict[int, dict[str, tuple[float, float]]]] = defaultdict(lambda: defaultdict(dict))
    for row in _rows(folder, "model_cloze"):
        said[row["source"]][item(row)][row["unit"]] = float(row["probability"]), 0
    return Material(
        **{name: study[name] for name in QUESTION},
        design=Design.from_json(study["design"]),
        layout=Layout(**study["layout"] | {"distances": np.array(study["layout"]["distances"])}),
        answers=answers,
        models=[model._replace(probabilities=said[model.source]) for model in models],
        targets={int(number): target for number, target in study["targets"].items()},
        spellings={row["unit"]: row["counts_as"] for row in _rows(folder, "spellings")},
        probabilities=probabilities,
    )
