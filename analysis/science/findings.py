"""The paper's findings, each set against what a reproduction found. The rules are fixed before any run."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from analysis.science.comparison import Row, Tables
from analysis.science.fits import POWER
from stimuli.languages import LANGUAGES
from stimuli.science.design import DAMAGED

AGREES, PARTLY, NOT_FOUND, UNTESTED = "agrees", "partly", "not found", "—"
# An effect "nearly vanishes" if at most this share of it is left.
NEARLY_GONE = 1 / 3


class Finding(NamedTuple):
    """`numbers` has a value with its interval for each condition. A verdict is `partly` if only some agree."""

    model: str
    experiment: str
    paper: str
    measure: str
    numbers: dict[str, str]
    verdict: str


def _above_zero(row: Row) -> bool:
    return row["low"] is not None and row["low"] > 0


def _below_zero(row: Row) -> bool:
    return row["high"] is not None and row["high"] < 0


def _written(row: Row) -> str:
    value, low, high = ("—" if row[k] is None else f"{row[k]:z.3f}".replace("-", "−") for k in ("value", "low", "high"))
    return f"{value} [{low}, {high}]"


def findings(tables: Tables, runs: Mapping[str, int], model: str, language: str) -> Iterator[Finding]:
    """`runs` gives the run of each preset, and of `untrained`, for one model."""

    def rows(table: str, experiment: str) -> list[Row]:
        return [row for row in tables.get(table, []) if row["run"] == runs.get(experiment)]

    def judge(experiment: str, paper: str, table: str, holds: Callable[[Row], bool] | None) -> Iterator[Finding]:
        if found := rows(table, experiment):
            measure = {"effects": "effect", "pairs": "paired change", "conditions": "effect less window-only's"}[table]
            numbers = {row["condition"]: _written(row) for row in found}
            yield Finding(
                model, experiment, paper, measure, numbers, _verdict(list(map(holds, found)) if holds else [])
            )

    intact = {row["condition"]: row for row in rows("effects", "exp1")}

    def nearly_gone(row: Row) -> bool:
        return row["value"] <= NEARLY_GONE * intact[row["condition"]]["value"]

    def as_in_exp1(row: Row) -> bool:
        return (
            row["low"] is not None
            and row["low"] <= intact[row["condition"]]["high"]
            and row["high"] >= intact[row["condition"]]["low"]
        )

    yield from judge("exp1", "a boundary effect", "effects", _above_zero)
    yield from judge("exp1", "stronger after shuffled or random words", "conditions", _above_zero)
    yield from _best_fit(model, rows("fits", "exp1"))
    yield from judge("untrained", "no effect", "effects", lambda row: not (_above_zero(row) or _below_zero(row)))
    yield from judge("exp2-no-marker", "the effect falls", "pairs", _below_zero)
    yield from judge("exp2-no-marker", "it nearly vanishes", "effects", nearly_gone)
    yield from judge("exp2-no-cue", "not tested", "pairs", None)
    yield from judge("exp2-no-cue", "not tested", "effects", None)
    yield from judge("exp2-meaningless", "the effect is smaller", "pairs", _below_zero)
    yield from judge("exp2-meaningless", "it is still there", "effects", _above_zero)
    if LANGUAGES[language].clear_comma_effect:
        yield from judge("exp3-comma", "a clear effect", "effects", _above_zero)
    else:
        yield from judge("exp3-comma", "weak or absent in English", "effects", nearly_gone)
    yield from judge("exp3-no-comma", "the effect falls", "pairs", _below_zero)
    yield from judge("exp3-no-comma", "little is left", "effects", nearly_gone)
    yield from judge("long-context", "as with 100 words", "effects", as_in_exp1)


def _best_fit(model: str, fits: list[Row]) -> Iterator[Finding]:
    r2 = {name: {row["fit"]: row["r2"] for row in fits if row["condition"] == name} for name in DAMAGED}
    numbers = {
        name: " / ".join("failed" if n is None else f"{n:.2f}" for n in own.values()) for name, own in r2.items()
    }
    best = [max(own, key=lambda fit: own[fit] or 0) == POWER for own in r2.values() if own]
    yield Finding(model, "exp1", "the power law fits best", "R², linear / exponential / power", numbers, _verdict(best))


def _verdict(held: list[bool]) -> str:
    return UNTESTED if not held else AGREES if all(held) else PARTLY if any(held) else NOT_FOUND


COLUMNS = ["model", "experiment", "the paper found", "measure", *DAMAGED, "verdict"]


def as_row(finding: Finding) -> list[str]:
    return [*finding[:4], *(finding.numbers.get(name, "") for name in DAMAGED), finding.verdict]
