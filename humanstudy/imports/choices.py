"""What a researcher can say about a file of answers, and what they are asked when the file does not say enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from iwproject.errors import Refusal

# In a question's name, this stands for the part of each column's name that is the item's label.
# Alone, it is the question of the columns whose headers have nothing but an item's label or text.
LABEL = "{item}"


@dataclass(frozen=True)
class Choices:
    """`ties` gives the item for a column, or for a value of the item column. An empty one leaves it out.

    `same_people` is "yes" or "no": whether people without ids are those with the same answers who are stored already.
    """

    encoding: str = ""
    participant: str = ""
    item: str = ""
    answer: str = ""
    factors: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    ties: Mapping[str, str] = field(default_factory=dict)
    skip_untied: bool = False
    keep_first: bool = False
    same_people: str = ""
    prefix: str = ""


class OpenQuestion(Refusal):
    """A refusal that a choice answers. `answers` are examples, each the name of a choice and a value for it."""

    def __init__(self, template: str, answers: Sequence[tuple[str, str]], /, **values: object) -> None:
        super().__init__(template, **values)
        self.answers = answers


def without_label(question: str) -> str:
    """`Q5` for `{item}_Q5`."""
    return question.removeprefix(f"{LABEL}_")


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few of these names, for a message."""
    shown = []
    for name in names[:most]:
        printable = "".join(character if character.isprintable() else " " for character in name[:60])
        shown.append(f"“{printable}…”" if len(name) > 60 else f"“{printable}”")
    if len(names) > most:
        shown.append("…")
    return ", ".join(shown)


def split_tie(text: str) -> tuple[str, str]:
    """The column and the item of `COLUMN=ITEM`. A column's name may have an equals sign of its own."""
    column, _equals, item = text.rpartition("=")
    return column.strip(), item.strip()
