"""What a model's run says of a set's targets, with no participants: their probabilities, and the effects of factors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from analysis.science import factorial
from analysis.science.comparison import Row, Tables
from modelruns.science.targets import Surprisals, joint_surprisal, target_rows
from stimuli.science.factors import Versions

MEASURE = "target_surprisal"
TABLES = ("target_probabilities", "condition_means", "factor_effects")


@dataclass(frozen=True)
class ScoredTargets:
    """One model on one stimulus set. `versions` are the critical items, and `names` their labels and versions."""

    run: int
    source: str
    stimuli: str
    language: str
    versions: Versions
    names: Mapping[int, Sequence[Any]]
    surprisals: Surprisals

    def to_json(self) -> Row:
        return vars(self) | {"versions": self.versions.to_json()}

    @classmethod
    def from_json(cls, values: Row) -> Self:
        by_number: Row = {
            field: {int(number): own for number, own in values[field].items()} for field in ("names", "surprisals")
        }
        fields: Row = values | by_number | {"versions": Versions.from_json(values["versions"])}
        return cls(**fields)


def analyse(runs: Sequence[ScoredTargets]) -> Tables:
    """A text's surprisal is that of any of its target's alternatives. Only items are random."""
    tables: Tables = {name: [] for name in TABLES}
    for run in runs:
        label = {"run": run.run, "source": run.source, "stimuli": run.stimuli}
        tables["target_probabilities"] += (label | row for row in _probability_rows(run))
        if not run.versions.factors or factorial.condition_count(run.versions) > factorial.MAX_CONDITIONS:
            continue
        of_texts = [run.surprisals.get(number) for number in run.versions.by_number]
        values = np.array([joint_surprisal(own, run.language) if own else np.nan for own in of_texts])
        if np.isfinite(values).any():
            observed, about = factorial.of_texts(run.versions, values), label | {"measure": MEASURE}
            tables["condition_means"] += (about | row for row in observed.mean_rows(least=0))
            tables["factor_effects"] += (about | row for row in observed.effect_rows())
    return {name: rows for name, rows in tables.items() if rows}


def _probability_rows(run: ScoredTargets) -> Iterator[Row]:
    for row in target_rows(run.surprisals):
        number = row["item"]
        if number in run.versions.by_number:
            name, version = run.names[number]
            levels = dict(run.versions.by_number[number].levels)
            yield row | {"number": number, "item": name, "version": version, "levels": levels}
