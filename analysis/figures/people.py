"""Figures of a study that several paradigms use."""

from collections.abc import Callable, Iterable, Mapping

from analysis.figures.figure import Figure, Point
from analysis.measures import MEASURES
from analysis.science.comparison import Row
from iwproject.errors import noop

# The name of the figure that answers a study's question.
MAIN = "main-question"


def only(statistic: str, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["statistic"] == statistic]


def point(panel: str, series: str, x: str | int, row: Row) -> Point:
    """A row's value with its interval."""
    return Point(panel, series, x, row["value"], row["low"], row["high"])


def version_figures(name: str, rows: list[Row], series: Callable[[Row], str]) -> list[Figure]:
    """The differences between versions in one measure. There is no figure without rows."""
    if not rows:
        return []
    points = [
        point(
            f"{row['version']} − {row['against']} · {row['condition']}",
            series(row),
            f"w = {row['window']}" if row["window"] else noop("all"),
            row,
        )
        for row in rows
    ]
    caption = noop(
        "The difference between two versions, within items, with 95% intervals over items. With more than two "
        "versions, they are corrected for the number of comparisons."
    )
    change = MEASURES[rows[0]["measure"]].change
    return [Figure(name, "bars", noop("What the version changes"), caption, "", change, points)]


def agreement(rows: list[Row], names: Mapping[str, str]) -> Figure:
    return Figure(
        "likeness",
        "bars",
        noop("How human each model is"),
        noop("The overlap of answers with those of half of the people. The other half gives the ceiling."),
        "",
        noop("Likeness to half of the people"),
        [point(row.get("version", ""), names[row["source"]], row["statistic"], row) for row in rows],
    )
