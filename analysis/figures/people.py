"""The figures of a study: people beside models (the paper's figure 3c and appendix figure 3)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from analysis.figures.figure import GREY, Figure, Point
from analysis.figures.names import short_names
from analysis.science.comparison import MATCHED, Row, Tables
from iwproject.errors import noop

MEASURES = {
    "js": noop("Deficit (JS divergence, nats)"),
    "surprisal": noop("Surprisal (nats)"),
    "log_odds": noop("Log odds (nats)"),
}
CHANGES = {
    "js": noop("Change in deficit (nats)"),
    "surprisal": noop("Change in surprisal (nats)"),
    "log_odds": noop("Change in log odds (nats)"),
    "entropy": noop("Change in entropy (nats)"),
    "predictability": noop("Change in the target's cloze probability"),
}
WINDOW, DEFICIT = noop("Window (words)"), MEASURES["js"]
PAPERS, SCALED = noop("The paper's own statistic"), noop("Effect (share of the largest deficit)")
DROP_AND_STEP = noop("Drop and step (nats)")
FLOOR, PEOPLE = noop("noise floor"), "#7a7a7a"
MAIN = "main-question"
NAMES = {"human": noop("people"), "simulated": noop("simulated participants")}


def only(statistic: str, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["statistic"] == statistic]


def figures(tables: Tables, notice: str = "") -> list[Figure]:
    """The main question's comes first, if there is one."""
    names = short_names(row["source"] for row in tables.get("models", [])) | NAMES
    compared = [row for row in tables.get("versions", []) if row["measure"] == tables["main"][0]["measure"]]
    drawn = [*version_figures(MAIN, compared, lambda row: names[row["source"]]), *_main(tables), *_exploratory(tables)]
    drawn += _norms(tables, names)
    return [replace(one, notice=notice) for one in drawn if any(point.value is not None for point in one.points)]


def version_figures(name: str, rows: list[Row], series: Callable[[Row], str]) -> list[Figure]:
    points = [
        Point(
            f"{row['version']} − {row['against']} · {row['condition']}",
            series(row),
            f"w = {row['window']}" if row["window"] else noop("all"),
            *(row[column] for column in ("value", "low", "high")),
        )
        for row in rows
    ]
    caption = noop("One version less the other, within items, with 95% intervals over items.")
    return [
        Figure(name, "bars", noop("What the version changes"), caption, "", CHANGES[r["measure"]], points)
        for r in rows[:1]
    ]


def _norms(tables: Tables, names: dict[str, str]) -> Iterator[Figure]:
    if "curves" not in tables and "likeness" in tables:
        yield Figure(
            "likeness",
            "bars",
            noop("How human each model is"),
            noop("The overlap of answers with those of half of the people. The other half gives the ceiling."),
            "",
            noop("Likeness to half of the people"),
            [
                Point(
                    row.get("version", ""),
                    names[row["source"]],
                    row["statistic"],
                    row["value"],
                    row["low"],
                    row["high"],
                )
                for row in tables["likeness"]
            ],
        )


def _main(tables: Tables) -> Iterator[Figure]:
    for answer in tables.get("main", []) if tables.get("main_curve") else []:
        rows = tables["main_curve"]
        yield Figure(
            MAIN,
            "lines",
            noop("What a longer window changes"),
            noop(
                "Each window less the last one that is short of the boundary, with 95% intervals over items. Lower "
                "is nearer to the answers under the intact text. A control's windows never reach its boundary."
            ),
            WINDOW,
            CHANGES[answer["measure"]],
            [
                Point(
                    "",
                    f"d = {r['distances']}" + " (control)" * r["control"],
                    r["window"],
                    r["value"],
                    r["low"],
                    r["high"],
                )
                for r in rows
            ],
            boundary=answer["distance"],
        )


def _exploratory(tables: Tables) -> list[Figure]:
    if "curves" not in tables:
        return []
    sources = [row["source"] for row in tables["curves"]]
    names = short_names(sources) | NAMES
    colours = {names[sources[0]]: PEOPLE, FLOOR: GREY}
    several = len({(row["condition"], row["distance"]) for row in tables["curves"]}) > 1

    def panel(row: Row) -> str:
        place = [f"{row['condition']} · d = {row['distance']}"] if several and "condition" in row else []
        return " · ".join(filter(None, [row.get("version"), *place]))

    def series(row: Row) -> str:
        name = names[row["source"]]
        return f"{name} ({MATCHED})" if row.get("estimator") == MATCHED else name

    def points(rows: Iterable[Row], x: str) -> list[Point]:
        return [
            Point(
                panel(row),
                series(row),
                row[x],
                row["value"],
                row["low"],
                row["high"],
            )
            for row in rows
        ]

    own = [row for row in tables["effects"] if row["estimator"] != MATCHED]
    floor = [Point(panel(row), FLOOR, row["window"], row["floor"]) for row in tables["floor"]]
    drawn = [
        Figure(
            "boundary-effect",
            "bars",
            noop("Boundary effect"),
            noop(
                "People with their 95% interval over items. Beside them, the range of 95% of the studies of this "
                "size in which a model plays the people. Only the step supports a claim about the boundary."
            ),
            "",
            DROP_AND_STEP,
            points([row for row in own if row["statistic"] != "effect"] + tables.get("expected", []), "statistic"),
        ),
        Figure(
            "papers-effect",
            "bars",
            PAPERS,
            noop("As in the paper's figure 3c. A smooth decay gives such an effect too, so it is no evidence."),
            "",
            SCALED,
            points(only("effect", tables["effects"]), "statistic"),
        ),
        Figure(
            "deficit-by-window",
            "lines",
            noop("Deficit by window"),
            noop(
                "The paper's appendix figure 3, with 95% intervals over items; models are matched. The noise floor "
                "is the deficit that people's answers would show if the conditions did not differ."
            ),
            WINDOW,
            DEFICIT,
            points(tables["curves"], "window") + floor,
            dashed=(FLOOR,),
        ),
        Figure(
            "fall-by-window",
            "bars",
            noop("Where the deficit falls"),
            noop("The fall from each window to the next. The paper reports that people's comes a word early."),
            WINDOW,
            noop("Fall in deficit (nats)"),
            points(tables["falls"], "statistic"),
        ),
        Figure(
            "squared-distance",
            "lines",
            noop("Squared distance by window"),
            noop("The number of answers does not bias this measure, so studies of any size compare directly."),
            WINDOW,
            "Σ(p − q)²",
            points(tables["squared"], "window"),
        ),
    ]
    if tables["exact"]:
        drawn += [
            Figure(
                "likeness",
                "bars",
                noop("How human each model is"),
                noop(
                    "Half of the people are compared with each model and, as the ceiling, with the other half. "
                    "Agreement is the overlap of answers to a prompt; the correlation is of deficits over items."
                ),
                "",
                noop("Likeness to half of the people"),
                points(tables["likeness"], "statistic"),
            ),
            Figure(
                "exact-deficit-not-comparable",
                "lines",
                noop("Exact deficits of the models (not comparable with people)"),
                noop(
                    "From each model's whole distribution, without sampling noise: of first characters in Chinese, "
                    "and of next tokens in English."
                ),
                WINDOW,
                noop("Exact deficit (not comparable with people)"),
                points(tables["exact"], "window"),
            ),
        ]
    return [replace(figure, colours=colours) for figure in drawn]
