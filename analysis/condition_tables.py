"""Condition means and the effects of factors, as pages and reports show them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from analysis import headlines
from analysis.figures.names import PEOPLE_NAMES
from analysis.headlines import Outcome
from analysis.measures import MEASURES
from analysis.numbers import small_percent
from analysis.science.comparison import Row


def condition_tables(means: Sequence[Row], effects: Sequence[Row]) -> dict[str, Any]:
    """What `analysis/paradigms/factors_tables.html` shows. Each row has the `name` of its source."""
    if not means:
        return {}
    outcome = Outcome.of(means[0])
    return {
        "outcome": outcome,
        "conditions": list(_condition_lines(means, outcome)),
        "counts_answers": MEASURES[outcome.measure].is_of_single_answers,
        "factor_effects": [_effect_line(row, outcome) for row in effects],
        "has_more_levels": any(row["is_largest"] for row in effects),
        "is_incomplete": any(row["items_left_out"] for row in effects),
    }


def _with_interval(row: Row, write: Callable[[float | None], str]) -> Row:
    interval = "" if row["low"] is None else f"[{write(row['low'])}, {write(row['high'])}]"
    return {"name": row["name"], "value": write(row["value"]), "interval": interval}


def _condition_lines(means: Sequence[Row], outcome: Outcome) -> Iterator[Row]:
    """A line for each condition, with the first source's counts and every source's mean."""
    by_condition = defaultdict(list)
    for row in means:
        by_condition[tuple(row["levels"].values())].append(row)
    for levels, rows in by_condition.items():
        yield rows[0] | {"names": levels, "means": [_written_mean(row, outcome) for row in rows]}


def _written_mean(row: Row, outcome: Outcome) -> Row:
    is_probability = outcome.is_share and row["source"] not in PEOPLE_NAMES
    return _with_interval(row, small_percent if is_probability else outcome.written)


def _effect_line(effect: Row, outcome: Outcome) -> Row:
    labels = {"term": headlines.term_label(effect["factors"]), "comparison": headlines.contrast_label(effect)}
    return effect | labels | _with_interval(effect, outcome.written_difference)
