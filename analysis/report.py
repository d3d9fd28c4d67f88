"""A study's results in words and tables, for the dashboard and for the report that stands alone."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from analysis import studies
from analysis.figures.figure import Figure
from analysis.figures.names import short_names
from analysis.figures.people import NAMES
from analysis.science.cells import REPEATS
from analysis.science.comparison import POOLED
from humanstudy import responses
from humanstudy.models import Participant, Study
from iwproject import __version__
from iwproject.errors import noop
from modelruns.models import Run
from stimuli.boundaries import BOUNDARIES
from stimuli.science.design import format_lengths


def context(study: Study, content: dict[str, Any], options: studies.Options) -> dict[str, Any]:
    """What both the page and the report show."""
    tables = content["tables"]
    names = short_names(row["source"] for row in tables["models"]) | {key: _(name) for key, name in NAMES.items()}
    variants = {
        "without_flagged": _("Without flagged participants"),
        "normal_apart": _("normal kept apart by window"),
        "fold_traditional": _("Traditional characters folded to simplified"),
        "without_split_items": _("Without items that end inside a token"),
    }
    named = {
        table: [row | {"name": names[row["source"]], "variant": variants.get(row.get("variant"))} for row in rows]
        for table, rows in tables.items()
        if table != "items"
    }
    main = [row | {"variant": _("Main analysis")} for row in named.get("effects", [])]
    return {
        "study": study,
        "content": content,
        "tables": named,
        "notice": studies.notice(study, content["is_complete"]),
        "departures": [variants[name] for name in options.chosen],
        "several": len(study.conditions) > 1 or len(study.distances) > 1,
        "effects": side_by_side(main),
        "differences": side_by_side(named.get("differences", [])),
        "robustness": side_by_side(main + named.get("robustness", [])),
        "squared": side_by_side(named.get("squared_effects", [])),
        "reading": list(_reading(study, named)),
    }


def side_by_side(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One line for the rows that differ only in their statistic."""
    statistics = list(dict.fromkeys(row["statistic"] for row in rows))
    lines: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in rows:
        key = tuple(row.get(part) for part in ("variant", "run", "source", "domain", "condition", "distance"))
        lines.setdefault(key, row | {"cells": [None] * len(statistics)})["cells"][
            statistics.index(row["statistic"])
        ] = row
    return {"statistics": statistics, "lines": list(lines.values())}


def _reading(study: Study, tables: Mapping[str, list[dict[str, Any]]]) -> Iterator[str]:
    """What the result does and does not show."""
    sentences = {
        "drop": (
            _("The deficit falls as the window crosses the boundary ({numbers}). A smooth decay would, too."),
            _("The deficit rises as the window crosses the boundary ({numbers})."),
            _("The data do not show that the deficit falls as the window crosses the boundary ({numbers})."),
        ),
        "step": (
            _("It falls faster at the boundary than elsewhere ({numbers}). That is evidence for a boundary effect."),
            _("It falls more slowly at the boundary than elsewhere ({numbers}), the opposite of a boundary effect."),
            _(
                "The data do not show that it falls faster at the boundary than elsewhere ({numbers}). That neither "
                "supports a boundary effect nor rules out one within the interval."
            ),
        ),
    }
    several = len(study.conditions) > 1 or len(study.distances) > 1
    own = [row for row in tables.get("effects", []) if row["estimator"] == POOLED and row["low"] is not None]
    for row in (row for row in own if row["statistic"] in sentences):
        numbers = "{statistic} = {value:.3f} [{low:.3f}, {high:.3f}]".format(**row).replace("-", "−")
        numbers += f"; {row['condition']}, d = {row['distance']}" * several
        yield sentences[row["statistic"]][0 if row["low"] > 0 else 1 if row["high"] < 0 else 2].format(numbers=numbers)
    if not own:
        yield _("There are too few answers, or not the right windows, to test the boundary.")
    for model in tables["models"]:
        rows = [
            row for row in tables.get("differences", []) if row["source"] == model["source"] and row["p"] is not None
        ]
        tested = [row for row in rows if row["statistic"] in ("effect", "step", "drop", noop("mean deficit"))]
        if differing := dict.fromkeys(_(row["statistic"]) for row in tested if row["p"] < 0.05):
            yield _("The participants differ from {model} in: {what}.").format(
                model=model["name"], what=", ".join(differing)
            )
            if model["source"] == study.simulated_from:
                yield _("They were sampled from that very model, so this is chance: one test in twenty errs like this.")
        elif tested:
            told = _("No difference from {model} shows in effect, drop, step or mean deficit; one may still exist.")
            yield told.format(model=model["name"])


def render(
    study: Study,
    content: dict[str, Any],
    options: studies.Options,
    figures: Sequence[Figure],
    drawn: Mapping[str, bytes],
) -> str:
    """One HTML file that needs nothing else. `drawn` are the figures as SVG."""
    design = study.stimuli.design
    return render_to_string(
        "analysis/report.html",
        context(study, content, options)
        | {
            "figures": [(figure, b64encode(drawn[figure.name]).decode()) for figure in figures],
            "flow": responses.flow(study),
            "imported": study.participants.filter(origin=Participant.Origin.IMPORTED).count(),
            "design": design,
            "options": options,
            "distances": format_lengths(tuple(study.distances)),
            "windows": format_lengths(tuple(study.windows)),
            "language": study.stimuli.language_rules,
            "boundary": BOUNDARIES[design.boundary].method,
            "manipulation": design.change.method,
            "articles": study.stimuli.corpus.articles.count(),
            "runs": Run.objects.filter(pk__in=content["runs"]).order_by("model", "untrained"),
            "repeats": REPEATS,
            "version": __version__,
        },
    )
