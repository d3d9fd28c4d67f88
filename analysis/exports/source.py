"""Reading the files of an export that anybody may have made: each against its digest, and all within bounded memory."""

import csv
import hashlib
import io
import math
import sys
import tokenize
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from analysis.exports.destination import MANIFEST, MAX_MANIFEST_BYTES
from iwproject.errors import Refusal
from iwproject.files import archives
from modelruns.science.predictions import Scores

# A real export has no fixed limit on its size, so the memory that it may take grows with the space that it takes.
BASE_MEMORY = 100 * 2**20
MEMORY_PER_STORED_BYTE = 50
# Estimates of the memory that a byte of a file, a row of a table, a part of a run and a prediction take once read.
PER_BYTE, PER_ROW, PER_PART, PER_PREDICTION = 5, 500, 10_000, 600
MAX_ROW_LENGTH = 2**20
# The type and the number of dimensions of each array in a part of a run.
ARRAYS = {"deficits": ("float32", 4), "split": ("bool", 1), "listing": ("uint8", 1), "weights": ("float32", 1)}
OPTIONAL_ARRAYS = {"surprisals": ("uint8", 1)}


@contextmanager
def opened(path: Path) -> Iterator["Source"]:
    """`path` is an export's folder or ZIP file."""
    if path.is_dir():
        yield Source(path, None)
    elif path.is_file():
        # The sizes of the files that are not read, such as a grid's prompts, do not matter.
        with archives.open_zip(path, path.name, most=sys.maxsize) as archive:
            yield Source(path, archive)
    else:
        raise Refusal("There is no file or folder {path}.", path=path)


class Source:
    """An export's files. Nothing is unpacked or parsed until the memory for it has been reserved."""

    def __init__(self, path: Path, archive: zipfile.ZipFile | None) -> None:
        self.path, self.archive = path, archive
        self.name = path.resolve().name
        manifest = archives.parse_json(self._read_unchecked(MANIFEST, MAX_MANIFEST_BYTES), self.name, BASE_MEMORY)
        self.digests: dict[str, str] = manifest["files"]
        stored = [path] if archive else [file for file in path.rglob("*") if file.is_file()]
        self.memory_left = BASE_MEMORY + MEMORY_PER_STORED_BYTE * sum(file.stat().st_size for file in stored)

    def reserve(self, memory: int) -> None:
        if memory > self.memory_left:
            raise self._too_large()
        self.memory_left -= memory

    def json(self, member: str) -> Any:
        content = self._read(member)
        memory = archives.json_memory(content)
        self.reserve(memory)
        return archives.parse_json(content, self.name, memory)

    def rows(self, member: str) -> Iterator[dict[str, str]]:
        """The rows of a CSV file, with each cell as it was written."""
        content = self._read(member)
        self.reserve(PER_ROW * max(content.count(b"\n"), content.count(b"\r")))
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
        row_length = 0

        def lines() -> Iterator[str]:
            nonlocal row_length
            while line := text.readline(MAX_ROW_LENGTH + 1):
                row_length += len(line)
                if row_length > MAX_ROW_LENGTH:
                    raise self._too_large()
                yield line

        reader = csv.reader(lines())
        header = next(reader, [])
        for cells in reader:
            row_length = 0
            yield dict(zip(header, cells, strict=True))

    def scores(self, member: str) -> Scores:
        parts = []
        with archives.unpack(self._read(member), self.name, self.memory_left) as archive:
            for name in archive.namelist():
                self.reserve(PER_PART)
                packed = archives.read_member(archive, name, self.name, self.memory_left // PER_BYTE)
                parts.append((int(name.removesuffix(".npz")), self._checked_part(packed)))
        return Scores(sorted(parts))

    def _checked_part(self, packed: bytes) -> bytes:
        """The same arrays in an uncompressed archive, which NumPy can read without trusting any stated size."""
        checked = io.BytesIO()
        with archives.unpack(packed, self.name, sys.maxsize) as part, zipfile.ZipFile(checked, "w") as copy:
            arrays = ARRAYS | {name: kind for name, kind in OPTIONAL_ARRAYS.items() if f"{name}.npy" in part.namelist()}
            if len(part.namelist()) != len(arrays):
                raise ValueError("A part of a run has the wrong arrays.")
            for name, (kind, dimensions) in arrays.items():
                content = archives.read_member(part, f"{name}.npy", self.name, self.memory_left // PER_BYTE)
                _check_array(content, kind, dimensions)
                if kind == "uint8":
                    # Parts are parsed one at a time, and only their predictions are kept.
                    if archives.json_memory(content) > self.memory_left:
                        raise self._too_large()
                    self.reserve(PER_BYTE * len(content) + PER_PREDICTION * content.count(b"[") // 2)
                self.reserve(PER_BYTE * len(content))
                copy.writestr(f"{name}.npy", content)
        return checked.getvalue()

    def _read(self, member: str) -> bytes:
        content = self._read_unchecked(member, self.memory_left // PER_BYTE)
        if hashlib.sha256(content).hexdigest() != self.digests.get(member):
            raise Refusal(
                "{member} in {name} differs from the file that was exported; use an unchanged copy of the export.",
                member=member,
                name=self.name,
            )
        self.reserve(PER_BYTE * len(content))
        return content

    def _read_unchecked(self, member: str, most: int) -> bytes:
        if self.archive and member in self.archive.namelist():
            return archives.read_member(self.archive, member, self.name, most)
        file = self.path / member
        if not file.is_file():
            raise Refusal(
                "{name} is not a whole export of iwlab 0.3 or later: it has no {member}.", name=self.name, member=member
            )
        if file.stat().st_size > most:
            raise self._too_large()
        return file.read_bytes()

    def _too_large(self) -> Refusal:
        return Refusal("{name} holds far more data than an export of its size can; export it again.", name=self.name)


def _check_array(content: bytes, kind: str, dimensions: int) -> None:
    """NumPy allocates what an array's header asks for, before it finds out whether the data are there."""
    file = io.BytesIO(content)
    if np.lib.format.read_magic(file) != (1, 0):
        raise ValueError("An array is in an unknown format.")
    try:
        shape, _is_fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
    except (SyntaxError, tokenize.TokenError) as error:
        raise ValueError("An array has a damaged header.") from error
    if (
        dtype.name != kind
        or len(shape) != dimensions
        or math.prod(shape) * dtype.itemsize != len(content) - file.tell()
    ):
        raise ValueError("An array does not have the shape that it should.")
