"""Deciding which version, window and condition of an item a row's answer belongs to."""

from collections.abc import Sequence
from enum import Enum

from humanstudy.imports.choices import Choices
from humanstudy.imports.matching import Candidates, Catalogue, Entry, label_key, level_keys
from humanstudy.imports.tables import Table
from humanstudy.imports.vocabulary import MISSING, key
from humanstudy.science.lists import Cell
from iwproject.errors import noop
from stimuli.science.design import NORMAL, RANDOM, SHUFFLED, WINDOW_ONLY
from stimuli.science.factors import CRITICAL, VERSION


class Fault(Enum):
    NO_VERSION = noop("it does not say which version of the item was shown")
    WRONG_VERSION = noop("a version that the item does not have")
    SEVERAL_ITEMS = noop("a text or label that fits several items")
    WINDOW = noop("a window that the study does not have")
    CONDITION = noop("a condition that the study does not have")


class Resolver:
    """Narrows an item's candidates by the columns that name factors, the list, the window and the condition."""

    def __init__(
        self, table: Table, catalogue: Catalogue, choices: Choices, windows: Sequence[int], conditions: Sequence[str]
    ) -> None:
        self.catalogue, self.windows, self.conditions = catalogue, windows, conditions
        self.window, self.condition, self.list = table.find("window"), table.find("condition"), table.find("list")
        own = {factor: table.find(key(factor)) for factor in catalogue.factors}
        # The column of one factor names a level of that factor. Any other may name several levels together.
        self.factors: dict[int, str] = {column: factor for factor, column in own.items() if column is not None}
        others = [table.named(name) for name in choices.factors]
        if catalogue.factors and not self.factors and not choices.factors:
            others.append(table.find(VERSION, "condition") if len(conditions) == 1 else table.find(VERSION))
        self.factors = {column: "" for column in others if column is not None} | self.factors
        if not any(entry.lists for entry in catalogue.entries.values()):
            self.list = None
        found = [*self.factors, self.window, self.condition, self.list]
        self.columns = list(dict.fromkeys(column for column in found if column is not None))
        self._resolved: dict[tuple[object, ...], Cell | Fault] = {}

    def cell(self, candidates: Candidates, cells: list[str]) -> Cell | Fault:
        """An intact text may be left without a window."""
        asked = (candidates, *[cells[column] for column in self.columns])
        resolved = self._resolved.get(asked)
        if resolved is None:
            resolved = self._resolved[asked] = self._resolve(candidates, cells)
        return resolved

    def _resolve(self, candidates: Candidates, cells: list[str]) -> Cell | Fault:
        entries = [self.catalogue.entries[number] for number in dict.fromkeys(cell.item for cell in candidates)]
        for column, factor in self.factors.items():
            if cells[column] and cells[column] not in MISSING and not self._is_damage(column, cells):
                named = [entry for entry in entries if _has_level(entry, factor, cells[column])]
                entries = named or [entry for entry in entries if not entry.levels]
        if len(entries) > 1 and self.list is not None:
            given = label_key(cells[self.list])
            entries = [entry for entry in entries if given in map(label_key, entry.lists)] or entries
        if not entries:
            return Fault.WRONG_VERSION
        if len(entries) > 1:
            return Fault.NO_VERSION if len({entry.identity for entry in entries}) == 1 else Fault.SEVERAL_ITEMS
        entry = entries[0]
        if entry.kind != CRITICAL:
            return Cell(entry.number, None, NORMAL)
        return self._placed([cell for cell in candidates if cell.item == entry.number], cells)

    def _is_damage(self, column: int, cells: list[str]) -> bool:
        """Whether this is the condition of the paper's design. Many labs have a column of that name for their own."""
        is_known = cells[column].casefold() in (NORMAL, WINDOW_ONLY, SHUFFLED, RANDOM)
        is_own = label_key(cells[column]) in self.catalogue.level_keys
        return column == self.condition and (len(self.conditions) > 1 or (is_known and not is_own))

    def _placed(self, shown: list[Cell], cells: list[str]) -> Cell | Fault:
        """`shown` are one text's cells. They have a condition if the file gave the text itself."""
        condition = shown[0].condition if len(shown) == 1 else ""
        if self.condition is not None and self._is_damage(self.condition, cells):
            condition = cells[self.condition].casefold()
        elif len(self.conditions) == 1:
            condition = self.conditions[0]
        if condition not in self.conditions:
            return Fault.CONDITION
        typed = cells[self.window].removesuffix(".0") if self.window is not None else ""
        if typed and typed not in MISSING:
            window = int(typed) if typed.isdecimal() and len(typed) < 10 else 0
        elif len(self.windows) == 1:
            window = self.windows[0]
        elif condition == NORMAL:
            return Cell(shown[0].item, None, condition)
        else:
            window = (shown[0].window or 0) if len(shown) == 1 else 0
        return Cell(shown[0].item, window, condition) if window in self.windows else Fault.WINDOW


def _has_level(entry: Entry, factor: str, value: str) -> bool:
    """A filler and a practice item have no levels, and files name their kind instead."""
    if not entry.levels:
        return value.casefold().startswith(entry.kind)
    levels = [entry.levels.get(factor, "")] if factor else list(entry.levels.values())
    return value.casefold() in map(str.casefold, levels) or label_key(value) in level_keys(levels)
