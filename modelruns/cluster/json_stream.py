"""Reading a long JSON document piece by piece, within a budget of memory.

A run lists millions of words, and a part of its scores millions of characters, but few different ones. Parsed whole,
each would be an object of its own, and no limit on memory could admit a real file and refuse a hostile one.
"""

import io
import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from iwproject.errors import Refusal

# The most characters that one piece may have.
LONGEST_PIECE = 1_500_000
# In bytes. A piece is charged more than it takes, so that the budget limits the time as well.
PIECE_COST = 200
REFERENCE_COST = 8
TABLE_ENTRY_COST = 100
_SPACE = re.compile(r"[ \t\r\n]*")


class Budget:
    """The bytes of memory that reading the file `name` may still take."""

    def __init__(self, name: str, memory: int) -> None:
        self.name = name
        self.left = memory
        self._strings: dict[str, str] = {}

    def check(self, size: int) -> None:
        if size > self.left:
            raise Refusal("{name} unpacks to more data than iwlab reads from a file of its size.", name=self.name)

    def spend(self, size: int) -> None:
        self.check(size)
        self.left -= size

    def strings(self, values: Any) -> list[str]:
        """Return a list of strings, in which equal ones are one object throughout the file."""
        if not isinstance(values, list):
            raise TypeError("A list was expected.")
        known = len(self._strings)
        shared = list(map(self._strings.setdefault, values, values))
        added = list(islice(reversed(self._strings), len(self._strings) - known))
        if not all(isinstance(value, str) for value in added):
            raise TypeError("A list of strings was expected.")
        self.spend(REFERENCE_COST * len(shared) + TABLE_ENTRY_COST * len(added) + sum(map(sys.getsizeof, added)))
        return shared


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise ValueError("A key is repeated.")
    return result


class JsonStream:
    """The caller walks through objects and arrays, and reads each piece in turn. Bad JSON raises `ValueError`."""

    def __init__(self, file: IO[bytes], budget: Budget) -> None:
        self.budget = budget
        self._file = io.TextIOWrapper(file, encoding="utf-8", newline="")
        self._decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
        self._text = ""
        self._position = 0
        self._is_all_read = False

    def piece(self, cost_per_character: int = 0) -> Any:
        """Parse the next value. The caller charges the budget for what it keeps, here or afterwards."""
        self._peek()
        start = self._position
        value, self._position = self._decoder.raw_decode(self._text, start)
        self.budget.spend(PIECE_COST + cost_per_character * (self._position - start))
        return value

    def elements(self) -> Iterator[Any]:
        """Yield the values of an array."""
        for _ in self._members("[", "]"):
            yield self.piece()

    def object_keys(self) -> Iterator[str]:
        """Yield the keys of an object. The caller reads each one's value before asking for the next."""
        seen: set[str] = set()
        for _ in self._members("{", "}"):
            key = self.piece(cost_per_character=4)
            if not isinstance(key, str) or key in seen:
                raise ValueError("A key is repeated, or is not a string.")
            seen.add(key)
            self._expect(":")
            yield key

    def end(self) -> None:
        """Read to the end of the file, where a ZIP member's checksum is compared."""
        self._expect("")

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self._peek() != closing:
            yield
            while self._peek() == ",":
                self._position += 1
                yield
        self._expect(closing)

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise ValueError(f"{mark!r} was expected.")
        self._position += 1

    def _peek(self) -> str:
        """Skip spaces and return the next character, or "" at the end. A whole piece is then in the buffer."""
        while True:
            spaces = _SPACE.match(self._text, self._position)
            if spaces:
                self._position = spaces.end()
            if self._is_all_read or len(self._text) - self._position >= LONGEST_PIECE:
                return self._text[self._position : self._position + 1]
            more = self._file.read(LONGEST_PIECE // 3)
            self._text = self._text[self._position :] + more
            self._position = 0
            self._is_all_read = not more
