"""Every experiment of the paper on one corpus. Sets and runs that exist are used again, so it can be resumed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis import runs as run_results
from analysis.exports import destination
from analysis.exports.contents import add_runs, models_of, unchanged
from analysis.exports.folder import Export
from analysis.figures.names import short_names
from analysis.science import findings
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns import runs
from modelruns.models import Run
from modelruns.names import canonical
from modelruns.workers import waiting
from stimuli.items import sets
from stimuli.models import Corpus, StimulusSet
from stimuli.science.design import PRESETS

EXPERIMENTS = [name for name, design in PRESETS.items() if not design.for_people]
LONG = "long-context"


def reproduce(
    corpus: Corpus,
    models: Sequence[str],
    out: Path,
    say: Callable[[str], None],
    *,
    seeds: int | None,
    skip: Collection[str],
    **grid: Any,
) -> str:
    """Write the figures and tables, and return the findings as Markdown. `grid` changes every preset's design."""
    # The runs take hours, so a folder that cannot take the export is refused before them.
    destination.check(out, ["items.csv", "report.html", "findings.md", "findings.csv"])
    out.mkdir(parents=True, exist_ok=True)
    models = list(dict.fromkeys(map(canonical, models)))
    names = short_names(models)
    done: dict[str, dict[str, Run]] = {model: {} for model in models}
    notes = ["human: needs participants, so it is a study of its own."]
    notes += [f"{preset}: left out on request." for preset in skip]
    for preset in (name for name in EXPERIMENTS if name not in skip):
        try:
            stimuli = _stimuli(corpus, preset, grid)
        except Refusal as refusal:
            if preset == "exp1":
                raise
            notes.append(f"{preset}: skipped. {refusal}")
            continue
        notes += [f"{preset}: {shortfall}" for shortfall in [sets.shortfall(stimuli)] if shortfall]
        for model in models:
            for name in [preset, "untrained"] if preset == "exp1" else [preset]:
                say(f"{name}: {model} on {stimuli.items.count():,} items")
                run = runs.start_run(SHELL, stimuli, model, untrained=name == "untrained", seeds=seeds)
                try:
                    waiting.wait(run)
                    done[model][name] = run
                except Refusal as refusal:
                    if preset != LONG:
                        raise
                    notes.append(f"{preset}: skipped for {model}. {refusal}".replace(model, names[model]))

    finished = run_results.with_controls(run for own in done.values() for run in own.values())
    tables = run_results.compute(finished)
    rows = [
        findings.as_row(finding)
        for model, own in done.items()
        for finding in findings.findings(tables, {k: run.pk for k, run in own.items()}, names[model], corpus.language)
    ]
    lines = [findings.COLUMNS, ["---"] * len(findings.COLUMNS), *rows]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n" + "".join(f"- {note}\n" for note in notes)
    with Export(out, f"Reproduction on {corpus}", models_of(finished)) as export, unchanged(finished):
        add_runs(export, finished)
        export.write("findings.md", text.encode())
        export.write_csv("findings.csv", findings.COLUMNS, rows)
    return text


def _stimuli(corpus: Corpus, preset: str, grid: dict[str, Any]) -> StimulusSet:
    design = replace(PRESETS[preset], **{name: value for name, value in grid.items() if value})
    return sets.find_or_make(SHELL, f"{corpus.name[:60]} {preset} ({design.items})", corpus, preset, design)
