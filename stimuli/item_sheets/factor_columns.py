"""Finding the factors of a sheet whose author has not named them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import regex

from iwproject.files.sheets import Row
from stimuli.item_sheets import names
from stimuli.item_sheets.mapping import Mapping
from stimuli.item_sheets.tables import Table
from stimuli.science.factors import VERSION

# A column with more values is not proposed as a factor.
MAX_LEVELS = 12

_NUMBER = regex.compile(r"[-+]?[\d.,]+")


def labels_end_in_versions(mapping: Mapping, table: Table, critical: list[Row]) -> bool:
    """Whether the names are like 1a, 1b, 2a, 2b, and no column says what the versions are."""
    if set(names.CONDITIONS) & set(table.columns) or mapping.factor:
        return False
    splitting = replace(mapping, split_labels=True)
    versions = defaultdict(set)
    for label, version in map(splitting.label_of, critical):
        versions[label].add((version or "").casefold())
    every = set().union(*versions.values())
    complete_items = sum(own == every for own in versions.values())
    return "" not in every and 2 <= len(every) <= MAX_LEVELS and complete_items > max(1, len(versions) / 2)


def propose(mapping: Mapping, table: Table, critical: list[Row], is_standard: bool) -> list[str]:
    """The columns that tell an item's rows apart. Where there are any, also those that divide the items evenly."""
    within = telling_apart(mapping, table, critical)
    if set(within) - set(names.CONDITIONS):
        items = _rows_by_item(mapping, critical)
        return within + [key for key in mapping.free_columns(table) if _divides_evenly(key, items)]
    if within or is_standard:
        return within
    return [key for key in mapping.free_columns(table) if key in names.CONDITIONS and _has_few_levels(key, critical)]


def _rows_by_item(mapping: Mapping, rows: list[Row]) -> list[list[Row]]:
    items = defaultdict(list)
    for row in rows:
        label, version = mapping.label_of(row)
        if label:
            items[names.folded(label), version].append(row)
    return list(items.values())


def telling_apart(mapping: Mapping, table: Table, critical: list[Row]) -> list[str]:
    """The columns by which the different texts of each item differ. Empty if none are needed, or none will do.

    Those with few levels are tried first, so that two crossed factors are preferred to one that numbers their cells.
    """
    items = [_distinct(mapping, rows) for rows in _rows_by_item(mapping, critical) if len(rows) > 1]
    items = [rows for rows in items if len(rows) > 1]
    if not items:
        return []
    fixed = [key for key in mapping.free_columns(table) if key == VERSION] + list(mapping.factor or ())
    # A few clashes are mistakes in the sheet, which are better named by row under the right factors.
    tolerated = _clashes(items, []) // 10
    clashes = _clashes(items, fixed)
    if clashes <= tolerated:
        return fixed

    candidates = [key for key in mapping.free_columns(table) if key not in fixed and _has_few_levels(key, critical)]
    candidates.sort(key=lambda key: (len(_level_counts(key, critical)), key not in names.CONDITIONS))
    chosen: list[str] = []
    for key in candidates:
        remaining = _clashes(items, [*fixed, *chosen, key])
        if remaining < clashes:
            chosen.append(key)
            clashes = remaining
        if clashes <= tolerated:
            break
    else:
        return []
    for key in chosen.copy():
        others = [other for other in chosen if other != key]
        if _clashes(items, [*fixed, *others]) <= tolerated:
            chosen = others

    # Enough unrelated columns tell any rows apart, but then each item has combinations of its own.
    factors = [*fixed, *chosen]
    combinations = {_levels(row, factors) for rows in items for row in rows}
    is_design = len(combinations) <= 2 * max(map(len, items)) or set(chosen) <= set(names.CONDITIONS)
    return factors if is_design else []


def _distinct(mapping: Mapping, rows: list[Row]) -> list[Row]:
    """One row for each text and target. As long as the text's columns are not known, all rows count."""
    by_content = {(mapping.text_of(row) or row.place, row.cells.get(mapping.target or "")): row for row in rows}
    return list(by_content.values())


def _clashes(items: list[list[Row]], keys: Sequence[str]) -> int:
    """How many rows have the levels of another row of their item."""
    return sum(len(rows) - len({_levels(row, keys) for row in rows}) for rows in items)


def _levels(row: Row, keys: Sequence[str]) -> tuple[str, ...]:
    return tuple(_level(row, key) for key in keys)


def _level(row: Row, key: str) -> str:
    return row.cells.get(key, "").casefold()


def _level_counts(key: str, rows: Iterable[Row]) -> Counter[str]:
    return Counter(_level(row, key) for row in rows)


def _has_few_levels(key: str, rows: list[Row]) -> bool:
    """Whether the column's values recur as levels do. In a column that is named as a condition, they need not."""
    counts = _level_counts(key, rows)
    if key in names.CONDITIONS:
        return len(counts) > 1
    return 1 < len(counts) <= min(MAX_LEVELS, len(rows) // 2) and counts[""] <= len(rows) // 10


def _divides_evenly(key: str, items: list[list[Row]]) -> bool:
    """Whether each item has one word in this column, and a few such words have about equally many items each."""
    if any(len(_level_counts(key, rows)) > 1 for rows in items):
        return False
    counts = _level_counts(key, (rows[0] for rows in items))
    if not 2 <= len(counts) <= 4 or any(not level or _NUMBER.fullmatch(level) for level in counts):
        return False
    return min(counts.values()) >= max(2, 0.75 * max(counts.values()))
