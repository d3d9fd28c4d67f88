"""When a page or report may claim something. Every printed claim is decided here, or in `findings`."""

from collections.abc import Sequence

from analysis.measures.scores import every_score
from analysis.science.comparison import Row
from analysis.science.main_question import BLIND_STEP, STEP
from iwproject.errors import noop
from modelruns.science.intervals import ALPHA
from stimuli.science.design import WINDOW_ONLY

ABOVE, BELOW, UNDECIDED, UNTESTED = "above", "below", "undecided", "untested"
# Above zero, but not above what readers show who cannot see a boundary.
WITHIN_BIAS = "within bias"
COMPARED = ("step", "drop", noop("mean deficit"))


def side(row: Row | None) -> str:
    """Of zero, on which a row's interval lies."""
    if row is None or row["low"] is None:
        return UNTESTED
    is_scored_step = row.get("statistic") == STEP and row.get("measure") in every_score()
    if is_scored_step and 0 < row["low"] <= BLIND_STEP:
        return WITHIN_BIAS
    return ABOVE if row["low"] > 0 else BELOW if row["high"] < 0 else UNDECIDED


def is_evidence(row: Row) -> bool:
    """A smooth decay gives an `effect` and a drop too, and under `window-only` the marker's own token gives a step."""
    return row["statistic"] == "step" and row["condition"] != WINDOW_ONLY and side(row) in (ABOVE, BELOW)


def differences(rows: Sequence[Row]) -> list[Row] | None:
    """Of people less one model, the rows that differ when all tests count together; None if nothing can be tested."""
    tested = [row for row in rows if row["statistic"] in COMPARED and row["p"] is not None]
    return [row for row in tested if row["p"] * len(tested) < ALPHA] if tested else None
