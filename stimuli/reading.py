"""Reading articles from a corpus file, a folder or a ZIP archive."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from iwproject import sheets
from iwproject.errors import Refusal
from stimuli.science.articles import Article

MAX_BYTES = 2**30
TEXT_COLUMNS = ("text", "content", "body", "article", "passage", "正文", "内容", "文本")
TITLE_COLUMNS = ("title", "id", "标题")
DOMAIN_COLUMNS = ("domain", "genre", "category", "领域", "体裁", "类别", "分类")
CREDIT_COLUMNS = ("source", "licence", "license")

TABLES = (".csv", ".tsv", ".xlsx", ".xls")
RECORDS = (".jsonl", ".ndjson", ".json")
PLAIN = (".txt", ".text")


def read(path: Path, text_column: str = "") -> Iterator[Article]:
    """A text file is one article, and its folder its domain. A file of another kind among them counts as empty."""
    wanted = (sheets.column_key(text_column),) if text_column else TEXT_COLUMNS
    for name, data in _files(path):
        suffix = name.suffix.lower()
        if suffix in TABLES:
            for row in sheets.read(data, name.name, [wanted]):
                yield _article(row.cells, wanted, f"{name.name}:{row.number}")
        elif suffix in RECORDS:
            for number, record in _records(data, name):
                if not set(wanted) & set(record):
                    raise Refusal(
                        "Record {number} of {name} has no field named {field} (its fields: {found}).",
                        number=number,
                        name=name.name,
                        field=wanted[0],
                        found=", ".join(list(record)[:20]),
                    )
                yield _article(record, wanted, f"{name.name}:{number}")
        else:
            text = sheets.decode(data, name.name) if suffix in PLAIN and data else ""
            yield Article(text, name.stem, name.parent.name)


def columns(path: Path) -> list[str]:
    """The columns of the first table, for the researcher to choose the text from."""
    for name, data in _files(path):
        if name.suffix.lower() in TABLES:
            return sheets.columns(data, name.name)
        if name.suffix.lower() in RECORDS:
            return next((list(record) for _, record in _records(data, name)), [])
    return []


def _files(path: Path) -> Iterator[tuple[PurePath, bytes]]:
    if not path.exists():
        raise Refusal("There is no file or folder {path}.", path=path)
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and not _is_litter(file.relative_to(path)):
                yield file.relative_to(path), _bytes(file)
    elif path.suffix.lower() == ".zip":
        archive = sheets.unpack(_bytes(path), path.name)
        members = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist() if not m.is_dir()}
        names = sorted(name for name in members if not _is_litter(name))
        # A zipped folder holds that folder's own name, which is no domain.
        wrapped = len({name.parts[0] for name in names}) == 1 and len(names[0].parts) > 1
        for name in names:
            yield PurePath(*name.parts[wrapped:]), sheets.member(archive, members[name])
    elif path.suffix.lower() in TABLES + RECORDS + PLAIN:
        yield PurePath(path.name), _bytes(path)
    else:
        raise Refusal("{name} is not a JSONL, JSON, CSV, TSV, XLSX, TXT or ZIP file.", name=path.name)


def _bytes(file: Path) -> bytes:
    if file.stat().st_size > MAX_BYTES:
        raise Refusal("{name} is larger than 1 GB; split it.", name=file.name)
    return file.read_bytes()


def _is_litter(name: PurePath) -> bool:
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db") for part in name.parts)


def _records(data: bytes, name: PurePath) -> Iterator[tuple[int, dict[str, str]]]:
    """The objects of a file of JSON values, whether they stand one a line, in an array or under one key."""
    text = sheets.decode(data, name.name)
    decoder, gap, number = json.JSONDecoder(strict=False), re.compile(r"[^\s,]"), 0
    start = gap.search(text)
    while start:
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1)
            raise Refusal("{name} is not valid JSON at line {line}.", name=name.name, line=line) from error
        for record in _unwrapped(value):
            number += 1
            fields = record if isinstance(record, dict) else {"text": record}
            yield number, {sheets.column_key(key): _as_text(field) for key, field in fields.items()}
        start = gap.search(text, end)


def _unwrapped(value: Any) -> list[Any]:
    if isinstance(value, dict) and not {sheets.column_key(key) for key in value} & set(TEXT_COLUMNS):
        lists = [inner for inner in value.values() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
        value = lists[0] if len(lists) == 1 else value
    return value if isinstance(value, list) else [value]


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    return "" if value is None else str(value).strip()


def _article(cells: Mapping[str, str], wanted: tuple[str, ...], place: str) -> Article:
    def first(names: tuple[str, ...]) -> str:
        return next((cells[name] for name in names if cells.get(name)), "")

    credit = "; ".join(cells[name] for name in CREDIT_COLUMNS if cells.get(name))
    return Article(
        next(cells[n] for n in wanted if n in cells), first(TITLE_COLUMNS) or place, first(DOMAIN_COLUMNS), credit
    )
