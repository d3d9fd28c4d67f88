"""Opening ZIP files, workbooks and other packed files, which may unpack to far more than their own size."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from iwproject.errors import Refusal

MAX_BYTES = 2**30
MAX_MEMBERS = 200_000
CHUNK = 2**20
MAX_JSON_MEMORY = 300 * 2**20
# zipfile unpacks the other methods, bzip2 and LZMA, without any limit, however few bytes it is asked for.
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
Opener = Callable[[], IO[bytes]]
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError, OverflowError)


@contextmanager
def intact(name: str, damage: Any = DAMAGE) -> Iterator[None]:
    """Turn the errors that a damaged file raises into a refusal."""
    try:
        yield
    except damage as error:
        raise Refusal("{name} is damaged, incomplete or has a password; save it again.", name=name) from error


def too_large(name: str, most: int) -> Refusal:
    return Refusal("{name} holds or unpacks to more than {most:,} MB; split it.", name=name, most=most // 2**20)


def unpack(data: bytes, name: str, most: int = MAX_BYTES) -> zipfile.ZipFile:
    return open_zip(io.BytesIO(data), name, most)


def open_zip(file: Path | IO[bytes], name: str, most: int = MAX_BYTES) -> zipfile.ZipFile:
    """Open a ZIP file whose members add up to at most `most` bytes. `name` is what a refusal calls the file.

    Read its members with `read_member` or `read_json`, or in pieces of a stated size. `ZipFile.read` unpacks up to a
    gigabyte before it notices that a member is longer than it claims.
    """
    with intact(name):
        if _count_members(file) > MAX_MEMBERS:
            raise Refusal("{name} holds more than {most:,} files; split it.", name=name, most=MAX_MEMBERS)
        archive = zipfile.ZipFile(file)
    members = archive.infolist()
    if any(member.compress_type not in BOUNDED_METHODS for member in members):
        archive.close()
        raise Refusal("{name} uses a compression method that iwlab does not read; save it as a plain ZIP.", name=name)
    if sum(member.file_size for member in members) > most:
        archive.close()
        raise too_large(name, most)
    return archive


def _count_members(file: Path | IO[bytes]) -> int:
    """Count the signatures of the directory's entries, since zipfile would build an object for each."""
    if isinstance(file, Path):
        with file.open("rb") as stream:
            return _count_members(stream)
    file.seek(0)
    return sum(chunk.count(b"PK\x01\x02") for chunk in iter(lambda: file.read(CHUNK), b""))


def read_member(archive: zipfile.ZipFile, member: str, name: str, most: int) -> bytes:
    """Return a member of at most `most` bytes. One that is missing, damaged or larger is refused."""
    with intact(name, (*DAMAGE, KeyError)):
        size = archive.getinfo(member).file_size
        if size > most:
            raise _oversized(name)
        with archive.open(member) as file:
            # Asking for one byte more reaches the end, where zipfile compares the checksum.
            return file.read(size + 1)


def read_json(archive: zipfile.ZipFile, member: str, name: str, memory: int = MAX_JSON_MEMORY) -> Any:
    """Return a member's JSON value, using at most `memory` bytes. The caller checks the value's shape."""
    return parse_json(read_member(archive, member, name, memory // 4), name, memory)


def parse_json(data: bytes, name: str, memory: int = MAX_JSON_MEMORY) -> Any:
    """Parse JSON in UTF-8, unless that could take more than `memory` bytes."""
    if 4 * len(data) > memory or json_memory(data) > memory:
        raise _oversized(name)
    with intact(name):
        return json.loads(data.decode("utf-8-sig"))


def json_memory(data: bytes) -> int:
    """An upper bound on the bytes that parsing this JSON takes. A writer can check that its file will be read.

    The text is held as bytes, as a string, and again in the parsed strings. One wide character, or its escape, makes
    Python store a whole string with up to four bytes a character. Each value is an object of its own.
    """
    is_narrow = data.isascii() and b"\\u" not in data
    bytes_per_byte = 4 if is_narrow else 13
    bytes_per_value = 100
    return bytes_per_byte * len(data) + bytes_per_value * json_values(data)


def json_values(data: bytes) -> int:
    """An upper bound on the number of values and keys in this JSON. Each follows an opening bracket, comma or colon."""
    marks = _count_marks(data)
    if marks > 100_000:
        # A long string may be full of such marks. Strings are skipped when that is quick, because there are few.
        unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
        if unescaped.count(b'"') < 10_000:
            marks = sum(map(_count_marks, unescaped.split(b'"')[::2]))
    return 1 + marks


def _count_marks(data: bytes) -> int:
    return sum(data.count(mark) for mark in b"[{,:")


def _oversized(name: str) -> Refusal:
    return Refusal("{name} unpacks to more data than iwlab reads from such a file; save it again.", name=name)


def chunks(opener: Opener, name: str) -> Iterator[bytes]:
    """The file in pieces, for checking it without holding it all in memory."""
    size = 0
    with intact(name), opener() as file:
        while chunk := file.read(CHUNK):
            size += len(chunk)
            if size > MAX_BYTES:
                raise too_large(name, MAX_BYTES)
            yield chunk
