"""Which column of a sheet is what: as the researcher says, and otherwise as its name and its cells suggest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

import regex

from iwproject.errors import Refusal, noop
from iwproject.files.sheets import Row
from stimuli.item_sheets import names
from stimuli.item_sheets.findings import Findings
from stimuli.item_sheets.tables import Table
from stimuli.science.factors import CRITICAL, FILLER, VERSION

# A column with more values is not proposed as a factor.
MAX_LEVELS = 12
# R writes this into an empty cell.
MISSING = ("NA", "N/A", "#N/A")
YES = ("1", "true", "yes", "y", "x", "是")

_LABEL_WITH_VERSION = regex.compile(r"(.*\d)[\s_.-]?(\p{L})|(.+)[_.-](\p{L}+)")
_UNIT_OF_LENGTH = regex.compile(r"\p{Han}{1,2}|[^\s\p{Han}]+")
_NUMBER = regex.compile(r"[-+]?[\d.,]+")


@dataclass(frozen=True)
class Mapping:
    """The options of `import_items` that say how a sheet is read. Columns are named by their headers.

    None leaves the choice to `complete`, and an empty value says that there is no such column. `cut` is None to
    remove a final blank and to refuse a text that would need cutting, and False to take every text as it is.
    """

    sheet: str = ""
    item: str | None = None
    text: Sequence[str] | None = None
    target: str | None = None
    factor: Sequence[str] | None = None
    list: str | None = None
    kind: str | None = None
    split_labels: bool | None = None
    cut: bool | None = None
    every_word: bool = False
    skip_faulty: bool = False

    def columns(self) -> Sequence[str]:
        """Those that have a role."""
        single = (self.item, self.target, self.list, self.kind)
        return [key for key in (*single, *(self.text or ()), *(self.factor or ())) if key]

    def text_of(self, row: Row) -> str:
        """The row's text columns, joined in order. No space is put before a comma or a stop."""
        cells = [row.cells.get(key, "") for key in self.text or ()]
        parts = [cell for cell in cells if cell and (len(cells) == 1 or cell not in MISSING)]
        return "".join(part if _is_closing(part) else f" {part}" for part in parts).strip()

    def label_of(self, row: Row) -> tuple[str, str | None]:
        """The name of the row's item, and the version that was split off it. That is None if names are not split."""
        label = names.tidy(row.cells.get(self.item or "", ""))
        if not self.split_labels:
            return label, None
        found = _LABEL_WITH_VERSION.fullmatch(label)
        return (found[1] or found[3], found[2] or found[4]) if found else (label, "")

    def kind_of(self, row: Row) -> str:
        """A filler or a practice item is marked in the kind's column, in place of a level, or by its sheet's name."""
        cell = row.cells.get(self.kind or "", "")
        if self.kind and self.kind.endswith(FILLER) and cell.casefold() in YES:
            return FILLER
        conditions = [row.cells.get(key, "") for key in (*names.CONDITIONS, *(self.factor or ()))]
        kinds = [names.kind_named(text) for text in (cell, *conditions, row.sheet) if text]
        return next((kind for kind in kinds if kind != CRITICAL), CRITICAL)


def _is_closing(part: str) -> bool:
    return part[0] in ",.;:!?)" and not part.startswith("..")


def complete(given: Mapping, table: Table) -> Mapping:
    """The mapping with every choice made and its columns named by their keys. `text` stays empty if it is unclear."""
    mapping = _with_keys(given, table)
    if not mapping.text:
        candidates = _text_candidates(mapping, table)
        mapping = replace(mapping, text=candidates[0] if len(candidates) == 1 else [])
    if mapping.target is None:
        mapping = replace(mapping, target=_first_free(names.TARGETS, replace(mapping, text=[]), table))
    if mapping.list is None:
        mapping = replace(mapping, list=_first_free(names.LISTS, mapping, table))
    if mapping.kind is None:
        marking = [key for key in names.KINDS if key == "kind" or _marks_items(key, table)]
        mapping = replace(mapping, kind=_first_free(marking, mapping, table))

    critical = [row for row in table.rows if mapping.kind_of(row) == CRITICAL]
    if mapping.item is None:
        mapping = replace(mapping, item=_item_column(mapping, table, critical))
    # Nothing more is guessed about a sheet that uses iwlab's own names, unless its rows need telling apart.
    is_standard = mapping.item == "item" and mapping.text == ["text"]
    if mapping.split_labels is None:
        mapping = replace(mapping, split_labels=not is_standard and _labels_end_in_versions(mapping, table, critical))
    factors = {*(mapping.factor or ()), _first_free([VERSION], mapping, table)}
    if mapping.factor is None:
        factors.update(_factors(mapping, table, critical, is_standard))
    return replace(mapping, factor=[key for key in table.columns if key in factors])


def check(mapping: Mapping, table: Table) -> None:
    """Refuse a completed mapping by which the table cannot be read."""
    if not mapping.text:
        candidates = [key for keys in _text_candidates(mapping, table) for key in keys]
        raise Refusal(
            "It is not clear which columns of {name} hold the text. Name them in order (--text), among: {columns}.",
            name=table.name,
            columns=table.listed(candidates or list(table.columns)),
        )
    # A part of the text may also be the target or a level, and the column that marks fillers may hold levels too.
    for key, roles in Counter(replace(mapping, text=[], kind="").columns()).items():
        if roles > 1:
            raise Refusal("The column “{column}” was chosen twice; give it one role.", column=table.columns[key])
    for key in table.repeated.intersection(mapping.columns()):
        raise Refusal("{name} has two columns named “{key}”; rename one.", name=table.name, key=table.columns[key])
    for row in table.rows:
        if not any(key in row.cells for key in mapping.text):
            raise Refusal(
                "The sheet “{sheet}” has no column {columns}. Rename its column, or read only one sheet (--sheet).",
                sheet=row.sheet,
                columns=table.listed(list(mapping.text)),
            )
    if mapping.split_labels and VERSION in (mapping.factor or ()):
        raise Refusal("The sheet has a column of versions, so they cannot also be split off the items' names.")


def describe(mapping: Mapping, table: Table, findings: Findings) -> None:
    """Note the columns that were read, unless they have iwlab's own names, and what else might have been meant."""
    if list(mapping.text or ()) != ["text"]:
        findings.note(noop("The text is read from: {columns}."), columns=table.listed(list(mapping.text or ())))
    if not mapping.item:
        findings.note(noop("No column names the items, so each row is an item and they are numbered from 1."))
    elif mapping.item != "item":
        findings.note(noop("The items are named by the column {column}."), column=table.columns[mapping.item])
    if mapping.target and mapping.target != "target":
        findings.note(noop("The target is read from the column {column}."), column=table.columns[mapping.target])

    critical = [row for row in table.rows if mapping.kind_of(row) == CRITICAL]
    if mapping.split_labels:
        findings.note(noop("The end of an item's name is read as its version, as in 12-a and 12-b."))
    elif _labels_end_in_versions(mapping, table, critical):
        findings.note(noop("The items' names seem to end in a version. If they do, split it off (--split-labels)."))
    unused = [key for key in _free(mapping, table) if key in names.CONDITIONS]
    if unused:
        findings.note(noop("The column {column} is not used as a factor (--factor)."), column=table.listed(unused))


def _with_keys(given: Mapping, table: Table) -> Mapping:
    def key(header: str | None) -> str | None:
        return header and table.key_of(header)

    def keys(headers: Sequence[str] | None) -> list[str] | None:
        return None if headers is None else [table.key_of(header) for header in headers if header]

    mapping = replace(given, item=key(given.item), target=key(given.target), list=key(given.list), kind=key(given.kind))
    return replace(mapping, text=keys(given.text), factor=keys(given.factor))


def _free(mapping: Mapping, table: Table) -> list[str]:
    """The columns that have no role yet."""
    taken = mapping.columns()
    return [key for key in table.columns if key not in taken]


def _first_free(keys: Iterable[str], mapping: Mapping, table: Table) -> str:
    free = _free(mapping, table)
    return next((key for key in keys if key in free), "")


def _marks_items(key: str, table: Table) -> bool:
    """Whether this column says of some row that it is a filler or a practice item."""
    marking = Mapping(kind=key)
    cells = {row.cells.get(key, "") for row in table.rows}
    return any(marking.kind_of(Row(0, {key: cell})) != CRITICAL for cell in cells)


def _text_candidates(mapping: Mapping, table: Table) -> list[list[str]]:
    """The likeliest texts, each as its columns in order."""
    free = _free(mapping, table)
    if "text" in free:
        return [["text"]]
    for words in names.TEXT_WORDS:
        named = [key for key in free if names.words_of(table.columns[key]) & words and _holds_sentences(key, table)]
        if named:
            return [[key] for key in named]
    series = defaultdict(list)
    for key in free:
        stem, number = names.numbered(key) or ("", 0)
        if stem in names.PARTS:
            series[stem].append((number, key))
    return [[key for _number, key in sorted(parts)] for parts in series.values()]


def _holds_sentences(key: str, table: Table) -> bool:
    """Whether most of the column's cells have several words."""
    cells = [row.cells[key] for row in table.rows[:200] if row.cells.get(key)]
    return bool(cells) and median(len(_UNIT_OF_LENGTH.findall(cell)) for cell in cells) >= 3


def _item_column(mapping: Mapping, table: Table, critical: list[Row]) -> str:
    """A column whose name says so. One that groups rows into versions is preferred to one that numbers them."""
    free = _free(mapping, table)
    if "item" in free:
        return "item"
    candidates = []
    for key in free:
        words = names.words_of(table.columns[key])
        is_named = words & names.ITEM_WORDS and words <= names.ITEM_WORDS.union(*names.TEXT_WORDS)
        if is_named and all(row.cells.get(key) for row in critical):
            candidates.append(key)
    for key in candidates:
        if _telling_apart(replace(mapping, item=key), table, critical):
            return key
    for key in candidates:
        if len({row.cells[key] for row in critical}) == len(critical) or "item" in names.words_of(table.columns[key]):
            return key
    return ""


def _labels_end_in_versions(mapping: Mapping, table: Table, critical: list[Row]) -> bool:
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


def _factors(mapping: Mapping, table: Table, critical: list[Row], is_standard: bool) -> list[str]:
    """The columns that tell an item's rows apart. Where there are any, also those that divide the items evenly."""
    within = _telling_apart(mapping, table, critical)
    if set(within) - set(names.CONDITIONS):
        items = _rows_by_item(mapping, critical)
        return within + [key for key in _free(mapping, table) if _divides_evenly(key, items)]
    if within or is_standard:
        return within
    return [key for key in _free(mapping, table) if key in names.CONDITIONS and _has_few_levels(key, critical)]


def _rows_by_item(mapping: Mapping, rows: list[Row]) -> list[list[Row]]:
    items = defaultdict(list)
    for row in rows:
        label, version = mapping.label_of(row)
        if label:
            items[names.folded(label), version].append(row)
    return list(items.values())


def _telling_apart(mapping: Mapping, table: Table, critical: list[Row]) -> list[str]:
    """The columns by which the different texts of each item differ. Empty if none are needed, or none will do.

    Those with few levels are tried first, so that two crossed factors are preferred to one that numbers their cells.
    """
    items = [_distinct(mapping, rows) for rows in _rows_by_item(mapping, critical) if len(rows) > 1]
    items = [rows for rows in items if len(rows) > 1]
    if not items:
        return []
    fixed = [key for key in _free(mapping, table) if key == VERSION] + list(mapping.factor or ())
    # A few clashes are mistakes in the sheet, which are better named by row under the right factors.
    tolerated = _clashes(items, []) // 10
    clashes = _clashes(items, fixed)
    if clashes <= tolerated:
        return fixed

    candidates = [key for key in _free(mapping, table) if key not in fixed and _has_few_levels(key, critical)]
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
