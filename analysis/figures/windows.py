"""The figures of a study with windows: people beside models (the paper's figure 3c and appendix figure 3)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from analysis.figures.figure import GREY, Figure, Point
from analysis.figures.people import MAIN, only, point
from analysis.measures import MEASURES
from analysis.measures.deficit import Deficit
from analysis.science.comparison import MATCHED, Row, Tables
from iwproject.errors import noop

WINDOW, DEFICIT = noop("Window (words)"), Deficit.axis
PAPERS, SCALED = noop("The paper's own statistic"), noop("Effect (share of the largest deficit)")
DROP_AND_STEP = noop("Drop and step (nats)")
FLOOR, PEOPLE = noop("noise floor"), "#7a7a7a"


def main_curve(answer: Row, rows: list[Row]) -> Figure:
    """The curve behind the test in `answer`."""

    def series(row: Row) -> str:
        return f"d = {row['distances']} (control)" if row["control"] else f"d = {row['distances']}"

    return Figure(
        MAIN,
        "lines",
        noop("What a longer window changes"),
        noop(
            "Each window less the last one that is short of the boundary, with 95% intervals over participants "
            "and items. Lower is nearer to the answers under the intact text. A control's windows never reach its "
            "boundary."
        ),
        WINDOW,
        MEASURES[answer["measure"]].change,
        [point("", series(row), row["window"], row) for row in rows],
        boundary=answer["distance"],
    )


def exploratory(tables: Tables, names: Mapping[str, str]) -> list[Figure]:
    """These are of the deficit, so a study without intact texts has none."""
    if "curves" not in tables:
        return []
    sources = [row["source"] for row in tables["curves"]]
    colours = {names[sources[0]]: PEOPLE, FLOOR: GREY}
    several = len({(row["condition"], row["distance"]) for row in tables["curves"]}) > 1

    def panel(row: Row) -> str:
        place = [f"{row['condition']} · d = {row['distance']}"] if several and "condition" in row else []
        return " · ".join(filter(None, [row.get("version"), *place]))

    def series(row: Row) -> str:
        name = names[row["source"]]
        return f"{name} ({MATCHED})" if row.get("estimator") == MATCHED else name

    def points(rows: Iterable[Row], x: str) -> list[Point]:
        return [point(panel(row), series(row), row[x], row) for row in rows]

    own = [row for row in tables["effects"] if row["estimator"] != MATCHED]
    floor = [Point(panel(row), FLOOR, row["window"], row["floor"]) for row in tables["floor"]]
    drawn = [
        Figure(
            "boundary-effect",
            "bars",
            noop("Boundary effect"),
            noop(
                "People with their 95% interval over participants and items. Beside them, the range of 95% of the "
                "studies of this size in which a model plays the people. Only the step supports a claim about the "
                "boundary."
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
                "The paper's appendix figure 3. The 95% intervals are over participants and items for people, and over "
                "items for the models, which are matched. The noise floor is the deficit that people's answers would "
                "show if the conditions did not differ."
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
    if tables["exact"] or len(set(sources)) > 1:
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
