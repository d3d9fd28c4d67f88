"""Putting an export's files into a folder that may also hold the researcher's own.

A file is replaced or removed only if the folder's manifest lists it with the digest that it still has. The new
manifest is written before the files that it lists, so a later export can remove whatever a killed one left.
"""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Collection, Mapping
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from iwproject.errors import Refusal

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 2**24
NAMES_SHOWN = 10


def check(folder: Path, names: Collection[str] = ()) -> list[str]:
    """Refuse if writing an export with these files would lose anything. Return the earlier export's files."""
    earlier = _earlier_digests(folder)
    in_the_way = set()
    for name in {*earlier, *names}:
        path = folder / name
        if os.path.lexists(path.parent) and not path.parent.is_dir():
            in_the_way.add(path.parent.name)
        elif os.path.lexists(path) and not _is_unchanged(path, earlier.get(name)):
            in_the_way.add(name)
    if in_the_way:
        raise _refusal(folder, in_the_way)
    return list(earlier)


def publish(folder: Path, files: zipfile.ZipFile, manifest: Mapping[str, Any]) -> None:
    """Replace the folder's earlier export, if it has one, with these files and their manifest."""
    digests = {}
    for name in files.namelist():
        with files.open(name) as file:
            digests[name] = _digest(file)
    listed = {**manifest, "files": digests}
    content = as_json(listed | {"manifest_digest": hashlib.sha256(as_json(listed)).hexdigest()})

    # All of the earlier files go, since they may hold the answers of somebody who has since withdrawn.
    for name in check(folder, digests):
        (folder / name).unlink(missing_ok=True)
        _partial(folder / name).unlink(missing_ok=True)
    _write_whole(folder / MANIFEST, BytesIO(content))
    for name in digests:
        with files.open(name) as file:
            _write_whole(folder / name, file)


def as_json(content: object) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, sort_keys=True).encode() + b"\n"


def _earlier_digests(folder: Path) -> dict[str, str]:
    """The digests that the folder's manifest gives, by file. A manifest that no export wrote is refused."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    if not _is_plain_file(path) or path.stat().st_size > MAX_MANIFEST_BYTES:
        raise _refusal(folder, [MANIFEST])
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise _refusal(folder, [MANIFEST]) from error
    if not (isinstance(manifest, dict) and "iwlab" in manifest and isinstance(manifest.get("files"), dict)):
        raise _refusal(folder, [MANIFEST])
    # The manifests of 0.3.0 and earlier have no digest of their own.
    own_digest = manifest.pop("manifest_digest", None)
    if own_digest and own_digest != hashlib.sha256(as_json(manifest)).hexdigest():
        raise _refusal(folder, [MANIFEST])
    return {
        name: digest
        for name, digest in manifest["files"].items()
        if (folder / name).parent.resolve().is_relative_to(folder.resolve())
    }


def _refusal(folder: Path, names: Collection[str]) -> Refusal:
    shown = sorted(names)[:NAMES_SHOWN]
    if len(names) > NAMES_SHOWN:
        shown.append("…")
    return Refusal(
        "Nothing was written, because {folder} has files that you added or changed and that would be lost: {names}. "
        "Rename or move them, or choose another folder.",
        folder=folder,
        names=", ".join(shown),
    )


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _is_unchanged(path: Path, digest: str | None) -> bool:
    if digest is None or not _is_plain_file(path):
        return False
    with path.open("rb") as file:
        return _digest(file) == digest


def _digest(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.iwlab-partial")


def _write_whole(path: Path, content: IO[bytes]) -> None:
    """Write under another name first: half a file would look like one that the researcher has changed."""
    path.parent.mkdir(exist_ok=True)
    partial = _partial(path)
    try:
        with partial.open("wb") as file:
            shutil.copyfileobj(content, file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
