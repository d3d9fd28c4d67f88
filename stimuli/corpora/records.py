"""Finding the texts in records, however deep they lie."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from iwproject.errors import Refusal
from iwproject.files import sheets

MAX_DEPTH = 20

Record = dict[str, str]


def texts(
    values: Iterable[Any], name: str, wanted: Sequence[str], usual: Sequence[str], unread: Callable[[str], object]
) -> Iterator[tuple[str, Record]]:
    """Each text under a `wanted` name, with the fields of its own object and of those around it.

    If such a field holds objects rather than text, their texts are looked for under the `usual` names.
    """

    def search(value: Any, names: Sequence[str], around: Record, path: tuple[Any, ...]) -> list[tuple[str, Record]]:
        """What has no text, beside something that has, is reported."""
        if len(path) > MAX_DEPTH:
            return []
        inner: dict[Any, Any] = _by_key(value) if isinstance(value, dict) else dict(enumerate(value))
        if isinstance(value, dict):
            around = around | {key: _as_text(field) for key, field in inner.items() if field and _is_text(field)}
            if key := next((key for key in names if key in inner), None):
                field = inner[key]
                return [(_as_text(field), around)] if _is_text(field) else search(field, usual, around, (*path, key))
        parts = {key: search(field, names, around, (*path, key)) for key, field in inner.items() if not _is_text(field)}
        if any(parts.values()):
            for key, field in inner.items():
                if field and not parts.get(key) and (key in parts or isinstance(value, list)):
                    unread(f"{name} ({'.'.join(map(str, (*path, key)))})")
        return [text for found in parts.values() for text in found]

    for number, record in enumerate(values, 1):
        if found := [(_as_text(record), {})] if _is_text(record) else search(record, wanted, {}, ()):
            yield from found
        else:
            raise Refusal(
                "Record {number} of {name} has no field named {field} with text in it (its fields: {found}).",
                number=number,
                name=name,
                field=wanted[0],
                found=", ".join(text_fields(record)[:20]),
            )


def text_fields(value: Any, depth: int = 0) -> list[str]:
    """The names under which a record has text, at any depth."""
    if _is_text(value) or depth > MAX_DEPTH:
        return []
    inner = _by_key(value).items() if isinstance(value, dict) else [("", part) for part in value[:20]]
    names = (name for key, part in inner for name in ([key] if _is_text(part) else text_fields(part, depth + 1)))
    return [name for name in dict.fromkeys(names) if name]


def in_json(text: str, name: str) -> Iterator[Any]:
    """The file's values, whether they stand one a line or in an array."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[^\s,]")
    start = gap.search(text)
    while start:
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1)
            raise Refusal("{name} is not valid JSON at line {line}.", name=name, line=line) from error
        yield from value if isinstance(value, list) else [value]
        start = gap.search(text, end)


def _by_key(value: dict[str, Any]) -> dict[str, Any]:
    return {sheets.column_key(key): field for key, field in value.items()}


def _is_text(value: Any, depth: int = 0) -> bool:
    """Whether it holds no object: a list stands for its lines."""
    if isinstance(value, list | tuple):
        return depth < MAX_DEPTH and all(_is_text(part, depth + 1) for part in value)
    return not isinstance(value, dict)


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(_as_text, value))
    return "" if value is None or isinstance(value, bytes) else str(value).strip()
