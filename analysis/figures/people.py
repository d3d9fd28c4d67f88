"""The figures of a study: people beside models (the paper's figure 3c and appendix figure 3)."""

from collections.abc import Iterable
from dataclasses import replace

from analysis.figures.figure import GREY, Figure, Point
from analysis.figures.names import short_names
from analysis.science.comparison import MATCHED, Row, Tables
from iwproject.errors import noop

WINDOW, DEFICIT = noop("Window (words)"), noop("Deficit (JS divergence, nats)")
FLOOR, PEOPLE = noop("noise floor"), "#7a7a7a"
NAMES = {"human": noop("people"), "simulated": noop("simulated participants")}


def figures(tables: Tables, notice: str = "") -> list[Figure]:
    if "curves" not in tables:
        return []
    sources = [row["source"] for row in tables["curves"]]
    names = short_names(sources) | NAMES
    colours = {names[sources[0]]: PEOPLE, FLOOR: GREY}
    several = len({(row["condition"], row["distance"]) for row in tables["curves"]}) > 1

    def panel(row: Row) -> str:
        return f"{row['condition']} · d = {row['distance']}" if several else ""

    def series(row: Row) -> str:
        name = names[row["source"]]
        return f"{name} ({MATCHED})" if row.get("estimator") == MATCHED else name

    def points(rows: Iterable[Row], x: str) -> list[Point]:
        return [
            Point(
                panel(row) if "condition" in row else "",
                series(row),
                row[x],
                row["value"],
                row["low"],
                row["high"],
            )
            for row in rows
        ]

    floor = [Point(panel(row), FLOOR, row["window"], row["floor"]) for row in tables["floor"]]
    drawn = [
        Figure(
            "boundary-effect",
            "bars",
            noop("Boundary effect"),
            noop(
                "The paper's figure 3c, with 95% intervals over items. Each model answers as often as people did "
                "(the matched estimator). Only the step supports a claim about the boundary."
            ),
            "",
            noop("Effect (scaled); drop and step (nats)"),
            points(tables["effects"], "statistic"),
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
    return [
        replace(figure, colours=colours, notice=notice)
        for figure in drawn
        if any(point.value is not None for point in figure.points)
    ]
