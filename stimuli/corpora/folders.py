"""The files of a corpus, whether they come alone, in a folder, in a ZIP archive or compressed."""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any
from zipfile import ZipInfo

from iwproject.errors import Refusal
from iwproject.files import archives, decoding
from iwproject.files.archives import Opener

NAMES_IN_UTF8 = 0x800


def files(path: Path, code_page: str) -> Iterator[tuple[PurePath, Opener]]:
    """Each file's path within the corpus, without any `.gz`, and a function that opens it."""
    if not path.exists():
        raise Refusal("There is no file or folder {path}.", path=path)
    if path.is_dir():
        found = _in_folder(path, code_page)
    elif path.suffix.lower() == ".zip":
        found = _in_archive(path, code_page)
        # The names in a zipped folder all start with that folder's own name, which must not become a domain.
        top_level = {name.parts[0] for name in found}
        if len(top_level) == 1 and len(next(iter(found)).parts) > 1:
            found = {PurePath(*name.parts[1:]): opener for name, opener in found.items()}
    else:
        found = {PurePath(path.name): partial(_opened, path)}
    for name, opener in found.items():
        if name.suffix.lower() == ".gz":
            yield name.with_suffix(""), partial(_gunzipped, opener)
        else:
            yield name, opener


def _opened(file: Path) -> IO[bytes]:
    return file.open("rb")


def _gunzipped(opener: Opener) -> IO[bytes]:
    file = opener()
    unpacked: Any = gzip.GzipFile(fileobj=file)
    # This makes closing the GzipFile close the underlying file too.
    unpacked.myfileobj = file
    return unpacked


def _in_folder(folder: Path, code_page: str) -> dict[PurePath, Opener]:
    """An archive counts as a folder of its name."""
    found: dict[PurePath, Opener] = {}
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if not file.is_file() or _is_system_file(name):
            continue
        if file.suffix.lower() == ".zip":
            found |= {name / inner: opener for inner, opener in _in_archive(file, code_page).items()}
        else:
            found[name] = partial(_opened, file)
    return found


def _in_archive(file: Path, code_page: str) -> dict[PurePath, Opener]:
    if file.stat().st_size > archives.MAX_BYTES:
        raise archives.too_large(file.name, archives.MAX_BYTES)
    archive = archives.unpack(file.read_bytes(), file.name)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    members = {PurePosixPath(name.replace("\\", "/")): entry for entry, name in _names(entries, code_page).items()}
    return {
        name: partial(archive.open, members[name])
        for name in sorted(members)
        if name.name and not _is_system_file(name)
    }


def _names(entries: list[ZipInfo], code_page: str) -> dict[ZipInfo, str]:
    """Windows writes an archive's names in the encoding of its language, and does not record which that is."""
    names = {entry: entry.filename for entry in entries}
    # zipfile has decoded every name that is not marked as UTF-8 with cp437, so this restores its bytes.
    raw = {entry: entry.orig_filename.encode("cp437") for entry in entries if not entry.flag_bits & NAMES_IN_UTF8}
    encoding = decoding.suggested(b"\n".join(raw.values()), code_page)
    # A Western Windows does use cp437, as the ZIP format expects.
    if encoding != decoding.WESTERN:
        for entry, name in raw.items():
            names[entry] = name.decode(encoding, "replace")
    return names


def domain_of(name: PurePath) -> str:
    return name.parent.stem if name.parent.suffix.lower() == ".zip" else name.parent.name


def _is_system_file(name: PurePath) -> bool:
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db") for part in name.parts)
