"""Checking a row's item against the text that the row itself has.

A label is often just a number, and two files may number the same sentences differently.
"""

from functools import cache
from itertools import islice

from humanstudy.imports.matching import TELLING_LENGTH, Catalogue
from humanstudy.imports.plans import Plan
from humanstudy.science.lists import Cell

SAMPLED_VALUES = 30


class ShownTexts:
    """`columns` are the further columns of a file with a row for each answer that have items' texts."""

    def __init__(self, plan: Plan, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._items_in = cache(self._find_items)
        self._has_text = cache(catalogue.has_text)
        self.columns: list[int] = []
        if plan.is_long:
            taken = {column for slot in plan.slots for column in (slot.column, slot.item_column)}
            others = [column for column in range(len(plan.table.header)) if column not in taken]
            self.columns = [column for column in others if any(map(self._items_in, _sample(plan, column)))]

    def contradict(self, cell: Cell, cells: list[str]) -> bool:
        """Whether the row has the text of another item or version, and not that of its own."""
        texts = [cells[column] for column in self.columns]
        items = {item for text in texts for item in self._items_in(text)}
        return bool(items) and cell.item not in items and not any(self._has_text(text, cell) for text in texts)

    def _find_items(self, text: str) -> set[int]:
        telling = [found for found in self.catalogue.occurrences(text) if found.length >= TELLING_LENGTH]
        return {cell.item for found in telling for cell in found.cells}


def _sample(plan: Plan, column: int) -> set[str]:
    rows = (cells for _number, cells in plan.table.rows if cells[column])
    return {cells[column] for cells in islice(filter(plan.is_answer, rows), SAMPLED_VALUES)}
