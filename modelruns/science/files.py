"""The files that carry a run to a machine without the site, and its scores back. Both are ZIP archives of JSON and
arrays, so reading one runs no code.
"""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from iwproject.errors import Refusal
from modelruns.science import predictions
from modelruns.science.predictions import ItemScore
from modelruns.science.work import Request, Settled, Work

FORMAT, SUFFIX = 1, ".iwscores"
MAX_BYTES = 2**30


@dataclass(frozen=True)
class Part:
    """The scores of consecutive items from `first` on."""

    request: Request
    settled: Settled
    facts: dict[str, str]
    first: int
    scores: list[ItemScore]

    @property
    def last(self) -> int:
        return self.first + len(self.scores) - 1


def name_of(request: Request) -> str:
    return hashlib.sha256(json.dumps(asdict(request)).encode()).hexdigest()[:12]


def _zipped(kind: str, described: dict[str, Any], **members: bytes) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{kind}.json", json.dumps({"format": FORMAT, kind: described}, ensure_ascii=False))
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED)
    return file.getvalue()


@contextmanager
def _opened(file: Path | IO[bytes], name: str, kind: str) -> Iterator[tuple[Any, zipfile.ZipFile]]:
    try:
        with checked_zip(file) as archive:
            described = json.loads(archive.read(f"{kind}.json"))
            if described["format"] != FORMAT:
                raise Refusal("{name} is in a newer format; update iwlab.", name=name)
            yield described[kind], archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise Refusal("{name} is damaged, or is no {kind} file of iwlab.", name=name, kind=kind) from error


def checked_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise Refusal("A file of a run or its scores holds at most 1 GB.")
    return archive


def run_file(work: Work) -> bytes:
    return _zipped("run", work.to_json())


def read_run(path: Path) -> Work:
    with _opened(path, path.name, "run") as (described, _):
        return Work.from_json(described)


def part_file(part: Part) -> bytes:
    described = {"request": asdict(part.request), "settled": asdict(part.settled), "facts": part.facts}
    described["items"] = {"first": part.first, "each": [(s.digest, s.tokens, s.unknown_tokens) for s in part.scores]}
    return _zipped("scores", described, arrays=predictions.pack(part.scores))


def read_part(file: Path | IO[bytes], name: str) -> Part:
    with _opened(file, name, "scores") as (described, archive):
        checked_zip(io.BytesIO(packed := archive.read("arrays")))
        items = described["items"]
        each = [(f"{int(digest, 16):064x}", int(tokens), int(unknown)) for digest, tokens, unknown in items["each"]]
        facts = {
            fact: str(described["facts"][fact])[:500] for fact in ("device", "path", "iwlab", "torch", "transformers")
        }
        request, settled = _typed(Request, described["request"]), _typed(Settled, described["settled"])
        return Part(request, settled, facts, int(items["first"]), predictions.unpack(packed, each))


def _typed(kind: Any, values: dict[str, Any]) -> Any:
    if any(type(values[name]) is not wanted for name, wanted in kind.__annotations__.items()):
        raise TypeError
    return kind(**values)


def save(part: Part, folder: Path) -> None:
    """Whole or not at all, whenever the process is killed."""
    (unfinished := folder / f".{uuid4().hex}").write_bytes(part_file(part))
    unfinished.replace(folder / f"{name_of(part.request)}-{part.first}-{part.last}{SUFFIX}")


def in_order(file: Path | str) -> list[str]:
    """For sorting files by their first item, as a run's stages need."""
    return [part.zfill(9) for part in Path(file).name.split("-")]


def saved(request: Request, folder: Path) -> dict[int, Path]:
    """The items of this run whose scores are in the folder, each with the first file that has it."""
    names = sorted((file.name for file in folder.iterdir()), key=in_order, reverse=True)
    found = (re.fullmatch(rf"{name_of(request)}-(\d+)-(\d+)\{SUFFIX}", name) for name in names)
    return {number: folder / match[0] for match in found if match for number in range(int(match[1]), int(match[2]) + 1)}
