"""A folder of tables and figures, with a manifest, a codebook, an XLSX twin and a Psych-DS description."""

import codecs
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from django.utils.translation import gettext as _

from analysis.exports.codebook import MEANINGS, TABLES
from analysis.figures import files
from analysis.figures.figure import Figure
from analysis.figures.names import public_names
from iwproject import __version__, jobs, sheets

PACKAGES = ("django", "jieba", "matplotlib", "numpy", "scipy")
FORMATS = ("svg", "pdf", "png")
SHEET_ROWS = 1_000_000
OWN = "From the researcher's sheet of items."


class Export:
    """Used in a `with` block: what describes the files is written when it ends.

    `models` are all the models and sources that it will mention, so that each gets one public name.
    """

    def __init__(self, folder: Path, name: str, models: Iterable[str], description: str = "") -> None:
        self.folder, self.name, self.description = folder, name, description
        self.manifest: dict[str, Any] = {}
        self.tables: dict[str, list[list[Any]]] = {}
        self.written: list[str] = []
        self.names = public_names(models)
        # The label and version of each item number, and the researcher's own columns of the table of items.
        self.items: Mapping[int, Sequence[Any]] = {}
        self.own_columns: list[str] = []

    def __enter__(self) -> Self:
        """An earlier export's files go first: they may hold the answers of somebody who has since withdrawn."""
        self.folder.mkdir(parents=True, exist_ok=True)
        earlier = {}
        with suppress(FileNotFoundError, ValueError):
            earlier = json.loads((self.folder / "manifest.json").read_bytes())
        for name in earlier["files"] if "iwlab" in earlier else []:
            if (self.folder / name).resolve().is_relative_to(self.folder.resolve()):
                (self.folder / name).unlink(missing_ok=True)
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if not failure:
            self._write_tables()
        digests = {}
        for name in sorted(self.written):
            with (self.folder / name).open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        versions = {package: metadata.version(package) for package in PACKAGES}
        self.write_json(
            "manifest.json", {"iwlab": __version__, **self.manifest, "packages": versions, "files": digests}
        )

    def path(self, name: str) -> Path:
        """Where to write a file of the export."""
        self.written.append(name)
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.folder / name

    def write(self, name: str, content: bytes) -> None:
        self.path(name).write_bytes(content)

    def write_json(self, name: str, content: object) -> None:
        self.write(name, json.dumps(content, indent=2, ensure_ascii=False, sort_keys=True).encode() + b"\n")

    def write_csv(self, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        with self.path(name).open("w", encoding="utf-8", newline="") as file:
            sheets.write_csv(file, columns, rows)

    def add(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Rows for one of the codebook's tables."""
        self.tables.setdefault(table, []).extend(self._cells(table, rows))

    def stream(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """A whole table that may not fit in memory or in a spreadsheet."""
        self.write_csv(f"{table}.csv", TABLES[table].split(), self._cells(table, rows))

    def labelled(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        if row.get("item") not in self.items:
            return row
        return {**row, **dict(zip(("item", "version"), self.items[row["item"]], strict=True))}

    def _columns(self, table: str) -> list[str]:
        return TABLES[table].split() + self.own_columns * (table == "items")

    def _cells(self, table: str, rows: Iterable[Mapping[str, Any]]) -> Iterator[list[Any]]:
        columns = self._columns(table)
        for row in map(self.labelled, rows) if table != "items" else rows:
            yield [
                self.names.get(row[name], row[name])
                if name in ("source", "other_source") and table != "items"
                else row.get(name)
                for name in columns
            ]

    def add_figures(self, figures: Sequence[Figure]) -> dict[str, bytes]:
        """Write each at both widths, with its numbers. Returns the wide SVGs by name."""
        drawn = {}
        for figure in jobs.progress(figures, _("figures"), len(figures)):
            wide = files.render(figure, FORMATS)
            for suffix, own in (("", wide), ("-one-column", files.render(figure, FORMATS, files.ONE_COLUMN))):
                for kind, content in own.items():
                    self.write(f"figures/{figure.name}{suffix}.{kind}", content)
            self.write_csv(f"figures/{figure.name}.csv", *figure.table())
            drawn[figure.name] = wide["svg"]
        if figures:
            captions = (f"{f.name}: {f.title}. {f.caption} {f.notice}".strip() for f in figures)
            self.write("figures/captions.txt", "\n\n".join(captions).encode() + b"\n")
        return drawn

    def _write_tables(self) -> None:
        tables = {name: (self._columns(name), self.tables[name]) for name in TABLES if name in self.tables}
        for name, table in tables.items():
            self.write_csv(f"{name}.csv", *table)
        filled = {name: table for name, table in tables.items() if table[1]}
        for name in filled:
            # Psych-DS wants these names, and its readers expect no byte-order mark.
            content = (self.folder / f"{name}.csv").read_bytes().removeprefix(codecs.BOM_UTF8)
            self.write(f"data/table-{name.replace('_', '')}_data.csv", content)

        described = [name for name in TABLES if f"{name}.csv" in self.written]
        codebook = [[name, column, MEANINGS.get(column, OWN)] for name in described for column in self._columns(name)]
        self.write_csv("codebook.csv", ["table", "column", "meaning"], codebook)
        book = {"codebook": (["table", "column", "meaning"], codebook)}
        for name, (columns, rows) in filled.items():
            for part, start in enumerate(range(0, len(rows), SHEET_ROWS), 1):
                book[f"{name} {part}".removesuffix(" 1")] = columns, rows[start : start + SHEET_ROWS]
        self.write("tables.xlsx", sheets.workbook(book))

        variables = dict.fromkeys(column for columns, _rows in filled.values() for column in columns)
        self.write_json(
            "dataset_description.json",
            {
                "@context": "https://schema.org/",
                "@type": "Dataset",
                "name": self.name,
                "description": f"A windowed prediction test, run with iwlab. {self.description}".strip(),
                "variableMeasured": [
                    {"@type": "PropertyValue", "name": column, "description": MEANINGS.get(column, OWN)}
                    for column in variables
                ],
            },
        )
