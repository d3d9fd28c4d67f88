"""The figures of model runs (the paper's figures 2b, 3a, 3b, 4 and 5, and appendix figures 1, 2 and 4)."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from analysis.figures.figure import CONDITION_COLOURS, Figure, Point, distinct
from analysis.figures.names import in_numeric_order, short_names
from analysis.figures.people import only, version_figures
from analysis.figures.windows import DEFICIT, DROP_AND_STEP, PAPERS, SCALED, WINDOW
from analysis.science.comparison import Row, Tables
from analysis.science.grid import FEW_ITEMS
from iwproject.errors import noop
from modelruns.science.predictions import UNTRAINED
from stimuli.boundaries import BOUNDARIES
from stimuli.languages import LANGUAGES
from stimuli.manipulations import MANIPULATIONS, Manipulation
from stimuli.science.design import Design

DISTANCE, STEP = noop("Distance (words)"), noop("Step at the boundary (nats)")
SEEDS_AND_ITEMS = noop(
    "How much faster the deficit falls at the boundary than inside a sentence. A dot is one seed, and the 95% "
    "intervals are over items. Under window-only the marker's own token adds to it."
)


def experiment(run: Row) -> str:
    """The manipulation in words, whatever the stimulus set is called."""
    parts = [MANIPULATIONS.get(run["manipulation"], Manipulation).short.format(boundary=BOUNDARIES[run["boundary"]])]
    parts += [f"{run['span']:,} words"] * (run["span"] != Design.span)
    return ", ".join(parts)


class Labels:
    """Names for the runs of a comparison that are short, yet tell all of them apart."""

    def __init__(self, runs: list[Row]) -> None:
        self.runs = {run["run"]: run for run in runs}
        self.names = short_names(run["source"] for run in runs)
        self.languages = len({run["language"] for run in runs}) > 1

    def model(self, row: Row) -> str:
        run = self.runs[row["run"]]
        twins = [other for other in self.runs.values() if self._kind(other) == self._kind(run)]
        parts = [self.names[run["source"]], *[LANGUAGES[run["language"]].label] * self.languages]
        if len(twins) > 1:
            apart = len({twin["stimuli"] for twin in twins}) == len(twins)
            parts.append(run["stimuli"] if apart else f"run {run['run']}")
        return ", ".join(parts)

    def revision(self, row: Row) -> str:
        """The model's revision, with whatever tells its run from the others of that revision."""
        return row["source"].partition("@")[2] + self.model(row).removeprefix(self.names[row["source"]])

    def experiment(self, row: Row) -> str:
        return experiment(self.runs[row["run"]])

    def _kind(self, run: Row) -> tuple[object, ...]:
        return run["source"], run["language"], experiment(run), run["by_distance"]

    def bars(
        self, rows: Iterable[Row], panel: Callable[[Row], str], x: Callable[[Row], str] | None = None
    ) -> list[Point]:
        def group(row: Row) -> str:
            return x(row) if x else self.model(row).replace(" (", "\n(").replace(", ", "\n")

        return [
            Point(
                panel(row),
                row["condition"],
                group(row),
                row["value"],
                row["low"],
                row["high"],
                tuple(row.get("seeds", ())),
            )
            for row in rows
        ]


def figures(tables: Tables) -> list[Figure]:
    labels = Labels(tables["runs"])
    grids = {run["run"] for run in tables["runs"] if not run["by_distance"]}
    on_grid = {name: [row for row in rows if row["run"] in grids] for name, rows in tables.items()}
    others = {name: [row for row in rows if row["run"] not in grids] for name, rows in tables.items()}
    drawn = [
        *_effect_figures(on_grid, labels),
        *_matrix_figures(on_grid, labels),
        *_one_distance_figures(others, labels),
    ]
    drawn += version_figures("exact-versions", tables.get("versions", []), labels.model)
    return [figure for figure in drawn if any(point.value is not None for point in figure.points)]


def _bars(name: str, title: str, caption: str, points: list[Point], y_label: str = STEP) -> Figure:
    return Figure(name, "bars", title, caption, "", y_label, points, colours=CONDITION_COLOURS)


def _effect_figures(tables: Tables, labels: Labels) -> Iterator[Figure]:
    effects, pairs, domains = (only("step", tables.get(name, [])) for name in ("effects", "pairs", "domains"))
    runs = labels.runs
    yield _bars("boundary-effect", noop("Boundary effect"), SEEDS_AND_ITEMS, labels.bars(effects, labels.experiment))
    yield _bars(
        "papers-effect",
        PAPERS,
        noop("As in the paper's figures 3b, 4 and 5. A smooth decay gives such an effect too, so it is no evidence."),
        labels.bars(only("effect", tables["effects"]), labels.experiment),
        SCALED,
    )
    yield _bars(
        "paired-difference",
        noop("What each manipulation changes"),
        noop("The step with the manipulation less that without it, on the same items, with a paired interval."),
        labels.bars(pairs, labels.experiment),
        noop("Change in the step (nats)"),
    )
    plain = {pk for pk, run in runs.items() if run["boundary"] == Design.boundary and not run["manipulation"]}
    intact = [row for row in effects if row["run"] in plain]
    if len({runs[row["run"]]["span"] for row in intact}) > 1:
        yield _bars(
            "effect-by-span",
            noop("Boundary effect by span"),
            noop("The paper's appendix figure 4: the same experiment on shorter and longer texts."),
            labels.bars(intact, labels.model, lambda row: f"{runs[row['run']]['span']:,} words"),
        )
    trained = [row for row in intact if not row["source"].endswith(UNTRAINED) and runs[row["run"]]["parameters"]]
    if len({runs[row["run"]]["parameters"] for row in trained}) > 1:
        yield _bars(
            "effect-by-size",
            noop("Boundary effect by model size"),
            noop("The paper's appendix figure 4: models in order of their number of parameters."),
            labels.bars(
                sorted(trained, key=lambda row: runs[row["run"]]["parameters"]),
                labels.experiment,
                lambda row: f"{labels.model(row)}\n{runs[row['run']]['parameters'] / 1e6:,.1f} M",
            ),
        )
    revised = [row for row in trained if "@" in row["source"]]
    if len({row["source"] for row in revised}) > 1:
        yield _bars(
            "effect-by-revision",
            noop("Boundary effect over training"),
            noop("A model's checkpoints in numeric order."),
            labels.bars(
                sorted(revised, key=lambda row: in_numeric_order(row["source"])),
                lambda row: f"{labels.model(row).partition('@')[0]} · {labels.experiment(row)}",
                labels.revision,
            ),
        )

    def run_name(row: Row) -> str:
        return f"{labels.model(row)} · {labels.experiment(row)}"

    yield _bars(
        "effect-by-domain",
        noop("Boundary effect by domain"),
        noop("Each domain's items are analysed by themselves."),
        labels.bars(domains, run_name, lambda row: row["domain"] or "—"),
    )
    yield Figure(
        "fits",
        "bars",
        noop("How well each function fits"),
        noop("The paper's appendix figure 2. A dot is one seed; a fit that failed has no bar."),
        "",
        "R²",
        [Point(run_name(r), r["fit"], r["condition"], r["r2"], dots=tuple(r["seeds"])) for r in tables["fits"]],
    )


def _matrix_figures(tables: Tables, labels: Labels) -> Iterator[Figure]:
    """Three figures for each experiment. All heatmaps of a kind share one colour scale."""
    cells = tables["cells"]
    highest = max((row["deficit"] or 0 for row in cells), default=0)
    widest = max((abs(row["residual"] or 0) for row in cells), default=0) or 1
    for name in distinct(map(labels.experiment, cells)):
        rows = [row for row in cells if labels.experiment(row) == name]
        panels = [f"{labels.model(row)} · {row['condition']}" for row in rows]
        placed = list(zip(panels, rows, strict=True))
        suffix = re.sub(r"\W+", "-", name.replace(",", ""))
        deficits = Figure(
            f"deficit-matrix-{suffix}",
            "heatmap",
            noop("Deficit matrix"),
            noop(
                "The paper's figure 2b. The window reaches the boundary on the red line. Dotted cells have fewer "
                "than 10 items, and cells without colour none."
            ),
            WINDOW,
            DISTANCE,
            [
                Point(p, r["distance"], r["window"], r["deficit"], marked=0 < r["n_items"] < FEW_ITEMS)
                for p, r in placed
            ],
            columns=len({row["condition"] for row in rows}),
            scale=(0, highest),
            scale_label=noop("Deficit (nats)"),
            about={panel: {"run": row["run"], "condition": row["condition"]} for panel, row in placed},
            notice=name.capitalize(),
        )
        yield deficits
        yield replace(
            deficits,
            name=f"residual-matrix-{suffix}",
            title=noop("Residual matrix"),
            caption=noop("What the power law leaves unexplained. A boundary shows as a step across the diagonal."),
            points=[point._replace(value=row["residual"]) for point, row in zip(deficits.points, rows, strict=True)],
            scale=(-widest, widest),
            scale_label=noop("Residual (share of the maximum)"),
        )
        yield replace(
            deficits,
            name=f"deficit-by-window-{suffix}",
            kind="lines",
            title=noop("Deficit by window"),
            caption=noop(
                "The paper's figure 3a: a line for each distance, starred where the window reaches the boundary."
            ),
            y_label=DEFICIT,
            points=[point._replace(marked=point.x == point.series) for point in deficits.points],
            scale=(min(deficits.series), max(deficits.series)),
            scale_label=DISTANCE,
            about={},
        )


def _one_distance_figures(tables: Tables, labels: Labels) -> Iterator[Figure]:
    def points(rows: list[Row], x: str) -> list[Point]:
        return [
            Point(
                f"{labels.experiment(row)} · {row['condition']}, d = {row['distance']}",
                labels.model(row),
                row[x],
                *(row[column] for column in ("value", "low", "high")),
            )
            for row in rows
        ]

    caption = noop("From each model's whole distribution, so not comparable with people; 95% intervals over items.")
    in_nats = points(only("drop", tables["effects"]) + only("step", tables["effects"]), "statistic")
    yield Figure("exact-boundary-effect", "bars", noop("Boundary effect"), caption, "", DROP_AND_STEP, in_nats)
    title = noop("Deficit by window")
    yield Figure(
        "exact-deficit-by-window", "lines", title, caption, WINDOW, DEFICIT, points(tables.get("curves", []), "window")
    )
