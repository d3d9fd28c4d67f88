"""Reading articles from a corpus file, a folder or a ZIP archive."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from iwproject import sheets
from iwproject.errors import Refusal
from stimuli import records
from stimuli.science.articles import Article

MAX_BYTES = 2**30
TEXT_COLUMNS = ("text", "content", "body", "article", "passage", "正文", "内容", "文本", "context")
TITLE_COLUMNS = ("title", "id", "标题")
DOMAIN_COLUMNS = ("domain", "genre", "category", "领域", "体裁", "类别", "分类")
CREDIT_COLUMNS = ("source", "licence", "license")

TABLES = (".csv", ".tsv", ".xlsx", ".xls")
RECORDS = (".jsonl", ".ndjson", ".json")
READABLE = (*TABLES, *RECORDS, ".txt", ".text")


Unread = Callable[[str], object]


def _warn(what: str) -> None:
    warnings.warn(f"Not read: {what}.", stacklevel=2)


def read(path: Path, text_column: str = "", unread: Unread = _warn) -> Iterator[Article]:
    """A text file is one article, with its folder as its domain; a row has its sheet's name, if there are several.

    `unread` is told of each file, sheet or part of a JSON file that is passed over.
    """
    wanted = (sheets.column_key(text_column),) if text_column else TEXT_COLUMNS
    for name, data in _files(path, unread):
        suffix = name.suffix.lower()
        if suffix in TABLES:
            table = sheets.read(data, name.name, [wanted])
            for sheet in table.unread:
                unread(sheet)
            for row in table.rows:
                text = next(row.cells[column] for column in wanted if column in row.cells)
                yield _article(text, row.cells, f"{name.name}:{row.place}", row.sheet)
        elif suffix in RECORDS:
            for number, (text, record) in enumerate(records.texts(data, name.name, wanted, TEXT_COLUMNS, unread), 1):
                yield _article(text, record, f"{name.name}:{number}")
        else:
            yield Article(sheets.decode(data, name.name) if data else "", name.stem, _folder(name))


def columns(path: Path) -> list[str]:
    """The columns of the first table, for the researcher to choose the text from."""
    for name, data in _files(path, str):
        if name.suffix.lower() in TABLES:
            return sheets.columns(data, name.name)
        if name.suffix.lower() in RECORDS:
            return records.fields(data, name.name)
    return []


def _files(path: Path, unread: Unread) -> Iterator[tuple[PurePath, bytes]]:
    if not path.exists():
        raise Refusal("There is no file or folder {path}.", path=path)
    if path.is_dir():
        found = _in_folder(path)
    elif path.suffix.lower() == ".zip":
        found = _in_archive(path)
        # A zipped folder holds that folder's own name, which is no domain.
        if len({name.parts[0] for name in found}) == 1 and len(next(iter(found)).parts) > 1:
            found = {PurePath(*name.parts[1:]): content for name, content in found.items()}
    elif path.suffix.lower() in READABLE:
        found = {PurePath(path.name): partial(_bytes, path)}
    else:
        raise Refusal("{name} is not a JSONL, JSON, CSV, TSV, XLSX, TXT or ZIP file.", name=path.name)
    for name, content in found.items():
        if name.suffix.lower() in READABLE:
            yield name, content()
        else:
            unread(name.as_posix())


def _in_folder(folder: Path) -> dict[PurePath, Callable[[], bytes]]:
    """An archive counts as a folder of its name."""
    found: dict[PurePath, Callable[[], bytes]] = {}
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if not file.is_file() or _is_litter(name):
            continue
        if file.suffix.lower() == ".zip":
            found |= {name / inner: content for inner, content in _in_archive(file).items()}
        else:
            found[name] = partial(_bytes, file)
    return found


def _in_archive(file: Path) -> dict[PurePath, Callable[[], bytes]]:
    archive = sheets.unpack(_bytes(file), file.name)
    members = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist() if not m.is_dir()}
    return {name: partial(sheets.member, archive, members[name]) for name in sorted(members) if not _is_litter(name)}


def _bytes(file: Path) -> bytes:
    if file.stat().st_size > MAX_BYTES:
        raise Refusal("{name} is larger than 1 GB; split it.", name=file.name)
    return file.read_bytes()


def _folder(name: PurePath) -> str:
    return name.parent.stem if name.parent.suffix.lower() == ".zip" else name.parent.name


def _is_litter(name: PurePath) -> bool:
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db") for part in name.parts)


def _article(text: str, cells: Mapping[str, str], place: str, domain: str = "") -> Article:
    def first(names: tuple[str, ...]) -> str:
        return next((cells[name] for name in names if cells.get(name)), "")

    credit = "; ".join(cells[name] for name in CREDIT_COLUMNS if cells.get(name))
    return Article(text, first(TITLE_COLUMNS) or place, first(DOMAIN_COLUMNS) or domain, credit)
