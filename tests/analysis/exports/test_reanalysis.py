"""Reanalysing exports that are old, incomplete, damaged or far larger than they weigh."""

import csv
import hashlib
import io
import json
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from iwproject.errors import Refusal
from tests.analysis.exports.test_export import table
from tests.dashboard import command

RELEASED = Path(__file__).parents[2] / "released" / "0.3.0"
BOMB_BYTES = 400 * 2**20

pytestmark = pytest.mark.usefixtures("no_drawing")


def members(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist() if not name.endswith("/")}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def signed(files):
    """Give the files a manifest that agrees with them."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items() if name != "manifest.json"}
    return files | {"manifest.json": json.dumps({"iwlab": "0.3.0", "files": digests}).encode()}


@pytest.fixture
def files():
    return members(RELEASED / "export-cloze.zip")


@pytest.fixture
def reanalyse(tmp_path):
    def run(content):
        (tmp_path / "export.zip").write_bytes(content)
        command("reanalyse", tmp_path / "export.zip", "--out", tmp_path / "again")
        return tmp_path / "again"

    return run


def with_inputs(files, change):
    inputs = json.loads(files["inputs/analysis.json"])
    change(inputs)
    return signed(files | {"inputs/analysis.json": json.dumps(inputs).encode()})


def with_array(files, name, content):
    """Replace one array in the first part of the model's scores."""
    (run,) = (name for name in files if name.startswith("inputs/run-"))
    parts = members(io.BytesIO(files[run]))
    parts["1.npz"] = zipped(members(io.BytesIO(parts["1.npz"])) | {f"{name}.npy": content})
    return signed(files | {run: zipped(parts)})


def array_header(shape, kind):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": kind, "fortran_order": False, "shape": shape})
    return file.getvalue()


@pytest.mark.parametrize(("name", "result"), [("cloze", "cloze"), ("versions", "main_question")])
def test_an_export_of_0_3_0_gives_its_results_again(tmp_path, name, result):
    shutil.unpack_archive(RELEASED / f"export-{name}.zip", tmp_path / "old")
    (tmp_path / "old/report.html").write_text("A file that the analysis does not read may be changed.")
    for source in (RELEASED / f"export-{name}.zip", tmp_path / "old"):
        again = tmp_path / f"again-{source.stem}"
        command("reanalyse", source, "--out", again)
        assert table(again, result)
        for old, new in zip(table(tmp_path / "old", result), table(again, result), strict=True):
            # Intervals and p values now allow for participants too.
            for column in old.keys() - {"low", "high", "p"}:
                assert new[column] == old[column] or float(new[column]) == pytest.approx(float(old[column]), abs=1e-9)


def test_a_label_that_0_3_0_wrote_without_a_second_apostrophe_is_found(files, reanalyse):
    for name in ("responses.csv", "reference.csv", "model_cloze.csv"):
        header, *rows = (line.split(b",") for line in files[name].splitlines())
        column = [cell.removeprefix("\ufeff".encode()) for cell in header].index(b"item")
        for row in rows:
            row[column] = {b"1": b"'-a", b"2": b"'-b"}.get(row[column], row[column])
        files[name] = b"\r\n".join(b",".join(row) for row in [header, *rows])

    def relabel(inputs):
        inputs["study"]["about"]["items"] |= {"1": ["'-a", ""], "2": ["-b", ""]}

    again = reanalyse(zipped(with_inputs(files, relabel)))
    assert [(row["item"], row["n"]) for row in table(again, "norms")] == [("''-a", "6"), ("'-b", "6"), ("3", "5")]


@pytest.mark.parametrize("name", ["responses.csv", "spellings.csv", "reference.csv", "model_cloze.csv"])
def test_a_table_that_lacks_rows_is_refused(files, tmp_path, name):
    lines = files[name].splitlines(keepends=True)
    (tmp_path / "export.zip").write_bytes(zipped(files | {name: b"".join(lines[: len(lines) // 2])}))
    shutil.unpack_archive(tmp_path / "export.zip", tmp_path / "export")
    for source in ("export.zip", "export"):
        with pytest.raises(Refusal, match=f"{name} .* differs from"):
            command("reanalyse", tmp_path / source, "--out", tmp_path / "again")
    assert list(tmp_path.glob("again/*")) == []


def test_an_export_of_0_3_0_gets_its_targets_counted_whole(files, reanalyse):
    items = files["items.csv"].replace(b",bone,", b",bone marrow,")
    norms = (reanalyse(zipped(signed(files | {"items.csv": items}))) / "norms.csv").read_text("utf-8-sig")
    shares = [float(row["predictability"]) for row in csv.DictReader(io.StringIO(norms))]
    assert shares == pytest.approx([5 / 6, 0, 0.6])


BOMBS = {
    "manifest": lambda files: files | {"manifest.json": b" " * BOMB_BYTES},
    "inputs": lambda files: signed(files | {"inputs/analysis.json": b"[" + b"[]," * 10**7 + b"[]]"}),
    "rows": lambda files: signed(files | {"responses.csv": files["responses.csv"] + (b"," * 19 + b"\n") * 500_000}),
    "one row": lambda files: signed(files | {"responses.csv": files["responses.csv"] + b"ab," * 10**7}),
    "array": lambda files: with_array(files, "weights", array_header((BOMB_BYTES // 4,), "<f4") + bytes(BOMB_BYTES)),
    "listing": lambda files: with_array(
        files, "listing", array_header((3 * 10**7 + 4,), "|u1") + b"[" + b"[]," * 10**7 + b"[]]"
    ),
    "shape": lambda files: with_array(files, "weights", array_header((10**9,), "<f4")),
    "cells": lambda files: with_inputs(files, lambda inputs: inputs["study"]["layout"].update(windows=[*range(10**6)])),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_export_that_would_take_much_memory_is_refused(files, reanalyse, kind):
    content = zipped(BOMBS[kind](files))
    tracemalloc.start()
    try:
        with pytest.raises(Refusal):
            reanalyse(content)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 150 * 2**20


def test_a_damaged_archive_is_refused_in_a_sentence(files, reanalyse):
    whole = zipped(files)
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        start = archive.getinfo("responses.csv").header_offset + 50
    damaged = [
        b"",
        whole[: len(whole) // 2],
        whole[:start] + b"\xff" * 20 + whole[start + 20 :],
        zipped({name: content for name, content in files.items() if name != "responses.csv"}),
        zipped(with_array(files, "deficits", b"")),
        zipped(with_array(files, "deficits", array_header((0,), "<f4").replace(b"}", b" "))),
        zipped(with_array(files, "deficits", array_header((0,), "<f4"))),
        zipped(signed(files | {"inputs/analysis.json": b"[" * 10**5})),
        zipped(signed(files | {"responses.csv": files["responses.csv"] + b"1\n"})),
        zipped(with_inputs(files, lambda inputs: inputs["study"].update(targets=[]))),
    ]
    for content in damaged:
        with pytest.raises(Refusal, match=r"export\.zip"):
            reanalyse(content)
