"""Reading members of a ZIP file within a bound."""

import io
import json
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import pytest

from iwproject.errors import Refusal
from iwproject.files import archives


def zipped(content, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("a.json", content)
    return file.getvalue()


def read(data, **bound):
    return archives.read_json(archives.unpack(data, "x.zip"), "a.json", "x.zip", **bound)


def peak_memory(function):
    tracemalloc.start()
    try:
        with suppress(Refusal):
            function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_member_is_read_up_to_its_bound(tmp_path):
    (tmp_path / "x.zip").write_bytes(zipped('["词"]'))
    with archives.open_zip(tmp_path / "x.zip", "x.zip") as archive:
        assert archives.read_json(archive, "a.json", "x.zip") == ["词"]
        assert archives.read_member(archive, "a.json", "x.zip", 7) == '["词"]'.encode()
        with pytest.raises(Refusal, match="unpacks to more data"):
            archives.read_member(archive, "a.json", "x.zip", 6)
        with pytest.raises(Refusal, match="is damaged"):
            archives.read_member(archive, "missing", "x.zip", 7)


@pytest.mark.parametrize(
    "values",
    [
        ["{}"] * 20_000,
        ["[" * 50 + "]" * 50] * 500,
        ['{"":' * 50 + "1.5" + "}" * 50] * 500,
        ['"词a"'] * 20_000,
        [json.dumps('\\",' * 110_000 + "\\"), *["[]"] * 100_000, '"\\\\"'],
        [json.dumps({f"k{n}": n for n in range(22_000)})],
        ['"' + "a" * 500_000 + '"'],
        ['"' + "a" * 500_000 + '😀"'],
        ['"' + "a" * 500_000 + '\\ud83d\\ude00"'],
        ['"' + "a" * 500_000 + '词\\n😀"'],
        ['"' + "a" * 500_000 + '\\n"'],
    ],
)
def test_the_bound_on_the_memory_of_parsing_holds(values):
    data = f"[{','.join(values)}]".encode()
    bound = archives.json_memory(data)
    assert len(data) + peak_memory(lambda: archives.parse_json(data, "x", bound)) <= bound
    with pytest.raises(Refusal, match="unpacks to more data"):
        read(zipped(data), memory=bound - 1)


def test_a_member_that_is_longer_than_it_claims_is_not_unpacked():
    data = zipped(b" " * 2**24).replace(struct.pack("<I", 2**24), struct.pack("<I", 10))
    with pytest.raises(Refusal, match="is damaged"):
        read(data)
    assert peak_memory(lambda: read(data)) < 2**22


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_compression_that_cannot_be_bounded_is_refused(method):
    with pytest.raises(Refusal, match="compression method"):
        read(zipped("[]", method))


@pytest.mark.parametrize("content", [b"", b"[1,", b"\xff", b"[" * 100_000, b"1" * 5000])
def test_bad_json_is_refused(content):
    with pytest.raises(Refusal, match="is damaged"):
        read(zipped(content))


def test_any_damaged_byte_gives_the_value_or_a_refusal():
    data = zipped(json.dumps(list(range(50))))
    for place in range(len(data)):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 0xFF]) + data[place + 1 :]):
            with suppress(Refusal):
                assert read(damaged) == list(range(50))
