"""Opening ZIP files, workbooks and other packed files, which may unpack to far more than they weigh."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from iwproject.errors import Refusal

MAX_BYTES = 2**30
MAX_MEMBERS = 200_000
CHUNK = 2**20
Opener = Callable[[], IO[bytes]]
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError, OverflowError)


@contextmanager
def intact(name: str, damage: Any = DAMAGE) -> Iterator[None]:
    try:
        yield
    except damage as error:
        raise Refusal("{name} is damaged, incomplete or has a password; save it again.", name=name) from error


def too_large(name: str, most: int) -> Refusal:
    return Refusal("{name} holds or unpacks to more than {most:,} MB; split it.", name=name, most=most // 2**20)


def unpack(data: bytes, name: str, most: int = MAX_BYTES) -> zipfile.ZipFile:
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise Refusal("{name} holds more than {most:,} files; split it.", name=name, most=MAX_MEMBERS)
    with intact(name):
        archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > most:
        raise too_large(name, most)
    return archive


def chunks(opener: Opener, name: str) -> Iterator[bytes]:
    """For looking a file over without holding it."""
    size = 0
    with intact(name), opener() as file:
        while chunk := file.read(CHUNK):
            if (size := size + len(chunk)) > MAX_BYTES:
                raise too_large(name, MAX_BYTES)
            yield chunk
