"""How closely a model's probabilities follow people's cloze probabilities."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from analysis.science.cloze import smoothed_surprisal
from analysis.science.comparison import Row, Tables
from analysis.science.study import Material
from iwproject.errors import noop
from modelruns.science.intervals import Estimate, plain

# A model's probability counts as at least this in a surprisal.
FLOOR = 1e-9
FEWEST_ITEMS = 4
ONE_A_TEXT, ALL_ANSWERS = noop("one word a text"), noop("all answers")


def tables(material: Material, counted: Tables) -> Tables:
    """`counted` has the tables `norms` and `model_cloze` of a study of intact texts."""
    compared = [*_comparison_rows(material, counted), *_writers_rows(counted)]
    answers = {norm["item"]: norm["n"] for norm in counted["norms"]}
    # A target that nobody gave is in `model_cloze` too, but is no answer.
    given = [row | {"n": answers[row["item"]]} for row in counted["model_cloze"] if row["cloze"]]
    given += _writers_shares(counted, answers)
    correlations: list[Row] = []
    for source in [model.source for model in material.models] + [writer.source for writer in material.writers]:
        for words, rows in ((ONE_A_TEXT, compared), (ALL_ANSWERS, given)):
            if own := [row for row in rows if row["source"] == source]:
                correlations += ({"words": words} | row for row in _correlation_rows(material, own))
    return {"cloze_comparison": compared, "cloze_correlations": correlations}


def _comparison_rows(material: Material, counted: Tables) -> Iterator[Row]:
    """The word is the text's target or, if it has none, its commonest answer."""
    of_units = {(row["source"], row["item"], row["unit"]): row["probability"] for row in counted["model_cloze"]}
    for model in material.models:
        for norm in counted["norms"]:
            if norm["target"]:
                word, cloze, probability = norm["target"], norm["predictability"], model.targets.get(norm["item"])
            else:
                word, cloze = norm["modal"], norm["modal_cloze"]
                probability = of_units.get((model.source, norm["item"], word))
            if probability is not None:
                about = {"source": model.source, "item": norm["item"], "word": word}
                yield about | {"n": norm["n"], "cloze": cloze, "probability": probability}


def _writers_rows(counted: Tables) -> Iterator[Row]:
    """The same words' shares of each writer's `usable` answers."""
    norms = {norm["item"]: norm for norm in counted["norms"]}
    shares = {(row["source"], row["item"], row["unit"]): row["cloze"] for row in counted.get("reply_cloze", [])}
    for own in counted.get("reply_norms", []):
        norm = norms.get(own["item"])
        if not norm:
            continue
        if norm["target"]:
            word, cloze, share = norm["target"], norm["predictability"], own["predictability"]
        else:
            word, cloze = norm["modal"], norm["modal_cloze"]
            share = shares.get((own["source"], own["item"], word), 0.0)
        about = {"source": own["source"], "item": own["item"], "word": word}
        yield about | {"n": norm["n"], "cloze": cloze, "probability": share, "usable": own["n"]}


def _writers_shares(counted: Tables, answers: Mapping[int, int]) -> Iterator[Row]:
    """Each writer's share of every unit that people gave. `answers` are the people's numbers of them, by item."""
    shares = {(row["source"], row["item"], row["unit"]): row["cloze"] for row in counted.get("reply_cloze", [])}
    given = defaultdict(list)
    for row in counted["cloze"]:
        given[row["item"]].append(row)
    for own in counted.get("reply_norms", []):
        for row in given[own["item"]]:
            share = shares.get((own["source"], row["item"], row["unit"]), 0.0)
            yield row | {"source": own["source"], "n": answers[row["item"]], "probability": share, "usable": own["n"]}


def positive_probability(row: Row) -> float:
    """For a logarithm. A share of so many `usable` answers is smoothed as the people's is."""
    if "usable" in row:
        return math.exp(-smoothed_surprisal(row["probability"] * row["usable"], row["usable"]))
    return max(row["probability"], FLOOR)


def _correlation_rows(material: Material, rows: Sequence[Row]) -> Iterator[Row]:
    cloze, probability, answers = np.array([[row["cloze"], row["probability"], row["n"]] for row in rows]).T
    items = np.array([material.versions.by_number[row["item"]].identity for row in rows])
    scales = {
        "probability": (cloze, probability),
        "surprisal": (smoothed_surprisal(cloze * answers, answers), -np.log(list(map(positive_probability, rows)))),
    }
    for scale, (of_people, of_model) in scales.items():
        about = {"source": rows[0]["source"], "scale": scale, "n_items": len(np.unique(items))}
        yield about | correlation(of_people, of_model, items)


def correlation(x: np.ndarray, y: np.ndarray, items: np.ndarray) -> dict[str, float | None]:
    """Pearson's r as `value`, with its 95% interval from `low` to `high`.

    Cloze probabilities are far from normal and an item's versions are not independent, so the standard error of
    Fisher's z comes from leaving out one item at a time (the jackknife).
    """
    x, y, groups = x - x.mean(), y - y.mean(), np.unique(items, return_inverse=True)[1]
    sums = np.array([np.bincount(groups, terms) for terms in (np.ones(len(x)), x, y, x * x, y * y, x * y)])
    total, count = sums.sum(1, keepdims=True), sums.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        r = _pearson(total)[0]
        error = np.sqrt((count - 1) * np.var(np.arctanh(_pearson(total - sums)))) if count >= FEWEST_ITEMS else np.nan
        margin = Estimate(r, error, count - 1).margin()
        low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
    return {"value": plain(r), "low": plain(low), "high": plain(high)}


def _pearson(sums: np.ndarray) -> np.ndarray:
    count, x, y, xx, yy, xy = sums
    # Rounding error would otherwise pass for variance where all values are equal.
    spreads = [np.where(spread > 1e-20, spread, np.nan) for spread in (xx - x * x / count, yy - y * y / count)]
    return np.clip((xy - x * y / count) / np.sqrt(spreads[0] * spreads[1]), -1, 1)
