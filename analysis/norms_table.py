"""The table of a study's cloze norms, which can be searched, sorted and read page by page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.utils.translation import gettext as _

from analysis.figures.names import in_numeric_order, short_names
from analysis.science.comparison import Row, Tables

ROWS_A_PAGE = 50
ROWS_IN_A_REPORT = 500
# A longer text is shown by its end, which is where the answer goes.
CHARACTERS_SHOWN = 160


class Column(NamedTuple):
    """`key` names its value in a row. `next_order` is what a click on its heading sorts by."""

    key: str
    heading: str
    is_number: bool
    direction: str
    next_order: str


def norms_table(tables: Tables, names: Mapping[int, Sequence[Any]], query: Mapping[str, str] | None) -> dict[str, Any]:
    """What `analysis/paradigms/norms_table.html` shows. `names` are each item's label and version.

    `query` may hold a search `q`, a column's key `sort` (after a minus for descending order) and a `page`. It is None
    in a report, which has no controls.
    """
    rows, models = _rows(tables, names)
    has_targets = any(row["target"] for row in rows)
    asked = query or {}
    search, order = asked.get("q", "").strip(), asked.get("sort", "")
    columns = _columns(models, has_targets, order)
    found = [row for row in rows if search.casefold() in _searched(row)] if search else rows
    for column in columns:
        if column.direction:
            found = _sorted(found, column)

    page = Paginator(found, ROWS_IN_A_REPORT if query is None else ROWS_A_PAGE).get_page(asked.get("page"))
    shown = [
        row | {"ending": _ending(row["text"]), "probabilities": [row.get(key) for key in models]}
        for row in page.object_list
    ]
    return {
        "is_interactive": query is not None,
        "search": search,
        "order": order,
        "columns": columns,
        "has_targets": has_targets,
        "has_models": bool(models),
        "page": page,
        "rows": shown,
        "total": len(rows),
    }


def _rows(tables: Tables, names: Mapping[int, Sequence[Any]]) -> tuple[list[Row], dict[str, str]]:
    """The norms with their labels and each model's probability, and the name of each model by its key in a row."""
    compared = tables.get("cloze_comparison", [])
    models = short_names(dict.fromkeys(row["source"] for row in compared))
    keys = {source: f"model{place}" for place, source in enumerate(models, 1)}
    probabilities: dict[int, Row] = defaultdict(dict)
    for row in compared:
        probabilities[row["item"]][keys[row["source"]]] = row["probability"]
    rows = [
        row | probabilities[row["item"]] | {"label": "{} {}".format(*names[row["item"]]).strip()}
        for row in tables.get("norms", [])
    ]
    return rows, {keys[source]: name for source, name in models.items()}


def _columns(models: Mapping[str, str], has_targets: bool, order: str) -> list[Column]:
    headings = {"label": _("Item"), "text": _("Text"), "modal_cloze": _("Commonest answers")}
    if has_targets:
        headings |= {
            "target": _("Target"),
            "predictability": _("Target's cloze"),
            "cloze_surprisal": _("Cloze surprisal"),
        }
    headings |= {"entropy": _("Entropy"), "n": _("Answers"), **models}
    directions = {order.removeprefix("-"): "descending" if order.startswith("-") else "ascending"}
    return [
        Column(
            key,
            heading,
            is_number=key not in ("label", "text", "modal_cloze", "target"),
            direction=directions.get(key, ""),
            next_order=f"-{key}" if key == order else key,
        )
        for key, heading in headings.items()
    ]


def _searched(row: Row) -> str:
    return "\n".join(
        [row["label"], row["text"], row["target"], *(unit for unit, _share in row["commonest"])]
    ).casefold()


def _sorted(rows: list[Row], column: Column) -> list[Row]:
    """Rows without a value come last in either direction."""

    def value(row: Row) -> Any:
        cell = row[column.key]
        return in_numeric_order(cell.casefold()) if isinstance(cell, str) else cell

    filled = [row for row in rows if row.get(column.key) not in (None, "")]
    empty = [row for row in rows if row.get(column.key) in (None, "")]
    return sorted(filled, key=value, reverse=column.direction == "descending") + empty


def _ending(text: str) -> str:
    return text if len(text) <= CHARACTERS_SHOWN else "…" + text[-CHARACTERS_SHOWN:]
