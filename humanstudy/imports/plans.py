"""A plan for reading a table: which of its columns hold answers, to which items, and whose they are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from humanstudy.imports.matching import Candidates
from humanstudy.imports.tables import Table


class Slot(NamedTuple):
    """A column of answers. Their item is the same in every row, or else is named in `item_column`.

    `question` tells apart the several things that a survey may ask about each item.
    """

    column: int
    question: str = ""
    candidates: Candidates = ()
    item_column: int | None = None


class Untied(NamedTuple):
    """A column, or a value of an item column, that is tied to no item.

    It is `doubtful` if it may well hold answers, so that it is not left out without the researcher's word.
    """

    name: str
    text: str
    doubtful: bool
    similar: str = ""
    is_value: bool = False


@dataclass
class Plan:
    """`offers` are the questions with a place for the label that would tie further columns, each with its columns.

    A plan for a tool's log has `is_answer`, which tells answers from other events, and `fields`, which gives the
    answers in a row by their questions. `session` gives something that tells people apart where they have no id.
    """

    table: Table
    slots: list[Slot] = field(default_factory=list)
    is_long: bool = False
    participant: int | None = None
    untied: list[Untied] = field(default_factory=list)
    offers: dict[str, list[str]] = field(default_factory=dict)
    left_out: list[int] = field(default_factory=list)
    is_answer: Callable[[list[str]], bool] | None = None
    fields: Callable[[list[str]], dict[str, str]] | None = None
    session: Callable[[int, list[str]], str] | None = None
