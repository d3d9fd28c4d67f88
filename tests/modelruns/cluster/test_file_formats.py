"""Run and scores files are read whole when they are sound, and refused with a sentence when they are not."""

import io
import json
import random
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns.cluster import file_formats, json_stream, run_files
from modelruns.science.predictions import ItemScore, Prediction
from modelruns.science.stopping import Stage
from modelruns.science.work import Item, Request, Settled, Work
from stimuli.science.design import Design
from stimuli.science.spans import Span
from tests.packed import unzipped, zipped

REQUEST, SETTLED = Request("digest", "lab/model"), Settled("revision", "float32", 7)
ANSWERS = replace(REQUEST, kind="answers")
MEMORY = 4 * 2**20


def work_of(count, words=("它", "said,", '"]}')):
    items = {place: Item(Span(f"key{place}", "en", words, 1, "."), "target") for place in range(1, count + 1)}
    return Work(REQUEST, SETTLED, "en", Design(), items, ["pool"], ["trial"])


def part_of(units=("天", "地")):
    prediction = Prediction(list(units), np.full(len(units), 0.5), False, 0.25)
    score = ItemScore(np.full((1, 2, 1), 0.125, np.float32), "a" * 64, 9, 1, {("normal", None): prediction}, True)
    return file_formats.Part(ANSWERS, SETTLED, dict.fromkeys(file_formats.FACTS, "fact"), 3, [score, score])


def array(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


def header(shape, dtype="<f4"):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


def scores_with(**arrays):
    members = unzipped(file_formats.part_file(part_of()))
    inner = unzipped(members["arrays"]) | {f"{name}.npy": content for name, content in arrays.items()}
    return zipped(members | {"arrays": zipped(inner)})


def listing(text):
    return array(np.frombuffer(text, np.uint8))


def run_with(old, new):
    text = unzipped(file_formats.run_file(work_of(2)))["run.json"]
    assert old in text
    return zipped({"run.json": text.replace(old, new, 1)})


def read(path):
    return file_formats.read_run(path) if path.suffix == ".iwrun" else file_formats.read_part(path, path.name)


@given(st.lists(st.lists(st.text(max_size=3), max_size=2), max_size=30), st.sampled_from([None, 2]))
def test_a_stream_reads_what_json_wrote_wherever_its_buffer_ends(rows, indent):
    text = json.dumps({"rows": rows, "last": 12.5}, ensure_ascii=False, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "LONGEST_PIECE", 70)
        stream = json_stream.JsonStream(io.BytesIO(text.encode()), json_stream.Budget("file", MEMORY))
        found = {key: list(stream.elements()) if key == "rows" else stream.piece() for key in stream.object_keys()}
        stream.end()
    assert found == {"rows": rows, "last": 12.5}


def test_a_run_and_its_scores_are_read_as_they_were_written(tmp_path):
    known = np.full((3, 20, 1), np.nan, np.float32)
    known[0] = 0.1
    work = replace(
        work_of(3), request=replace(REQUEST, kind="margin"), stage=Stage(2, 3, ["random"], 3), until=0.01, known=[known]
    )
    (tmp_path / "a.iwrun").write_bytes(file_formats.run_file(work))
    found = read(tmp_path / "a.iwrun")
    assert replace(found, known=[]) == replace(work, known=[])
    np.testing.assert_array_equal(found.known, [known])

    (tmp_path / "a.iwscores").write_bytes(file_formats.part_file(part_of()))
    part = read(tmp_path / "a.iwscores")
    assert (part.request, part.settled, part.first, part.last) == (ANSWERS, SETTLED, 3, 4)
    score = part.scores[1]
    assert (score.deficits.tolist(), score.tokens, score.is_split) == ([[[0.125], [0.125]]], 9, True)
    prediction = score.predictions["normal", None]
    assert (prediction.units, prediction.weights.tolist(), prediction.left_out) == (["天", "地"], [0.5, 0.5], 0.25)


def test_a_run_of_the_papers_size_is_read(tmp_path):
    work = replace(work_of(20_000, ("“word”",) * 100), pool=["word"] * 200_000)
    (tmp_path / "a.iwrun").write_bytes(file_formats.run_file(work))
    assert read(tmp_path / "a.iwrun") == work


def test_a_part_with_every_chinese_character_for_every_prompt_is_read(tmp_path):
    part = part_of([chr(0x4E00 + index) for index in range(20_000)])
    (tmp_path / "a.iwscores").write_bytes(file_formats.part_file(replace(part, scores=part.scores[:1] * 120)))
    assert len(read(tmp_path / "a.iwscores").scores) == 120


BOMBS = {
    "deficits.iwscores": lambda: scores_with(deficits=array(np.zeros((2, 1, 5_000_000, 1), np.float32))),
    "claimed.iwscores": lambda: scores_with(deficits=header((2, 10**6, 10**6, 1))),
    "empty rows.iwscores": lambda: scores_with(deficits=header((10**9, 0, 0, 0))),
    "split.iwscores": lambda: scores_with(split=array(np.ones(3_000_000, bool))),
    "weights.iwscores": lambda: scores_with(weights=array(np.zeros(10_000_000, np.float32))),
    "listing.iwscores": lambda: scores_with(listing=listing(b"[" + b"[]," * 2_000_000 + b"[]]")),
    "described.iwscores": lambda: zipped({"scores.json": b"[" + b"[]," * 2_000_000 + b"[]]"}),
    "arrays.iwscores": lambda: zipped(unzipped(file_formats.part_file(part_of())) | {"arrays": bytes(40_000_000)}),
    "member.zip": lambda: zipped({"a.iwscores": bytes(40_000_000)}),
    "pool.iwrun": lambda: run_with(b'"pool": [', b'"pool": [' + b'"ab",' * 700_000),
    "known.iwrun": lambda: run_with(b'"known": [', b'"known": [' + b"[[[0]]]," * 400_000 + b"[[[0]]]"),
    "request.iwrun": lambda: run_with(b'"request": {', b'"request": {"a": [' + b"[]," * 1_000_000 + b"0],"),
    "spaces.iwrun": lambda: run_with(b'"pool": ', b'"pool": ' + b" " * 40_000_000),
    "items.iwrun": lambda: file_formats.run_file(work_of(20_000)),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_that_unpacks_to_too_much_is_refused_before_it_is_held(name, tmp_path, monkeypatch):
    monkeypatch.setattr(file_formats, "MEMORY", MEMORY, raising=False)
    monkeypatch.setattr(json_stream, "LONGEST_PIECE", 30_000)
    (path := tmp_path / name).write_bytes(BOMBS[name]())
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=r"unpacks to more|is damaged"):
            read(path) if path.suffix == ".iwrun" else run_files.import_scores(SHELL, path)
        assert tracemalloc.get_traced_memory()[1] < 2 * MEMORY
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"en"', b'"xx"'), (b'"seeds": 1', b'"seeds": "1"'), (b'"2": {', b'"5": {'), (b'"said,"', b"7")],
)
def test_a_run_file_with_wrong_values_is_refused(tmp_path, old, new):
    (tmp_path / "a.iwrun").write_bytes(run_with(old, new))
    with pytest.raises(Refusal, match="is damaged, or is no run file"):
        read(tmp_path / "a.iwrun")


def test_a_file_of_a_later_format_asks_for_an_update(tmp_path):
    (tmp_path / "a.iwrun").write_bytes(run_with(b'"format": 1', b'"format": 2'))
    (tmp_path / "a.iwscores").write_bytes(zipped({"scores.json": '{"format": 2}'}))
    for path in tmp_path.iterdir():
        with pytest.raises(Refusal, match="newer format"):
            read(path)


@pytest.mark.parametrize("name", ["a.iwrun", "a.iwscores"])
def test_damage_at_any_depth_raises_nothing_but_a_refusal(tmp_path, name):
    rng, path = random.Random(0), tmp_path / name

    def damage(data):
        if data.startswith(b"PK") and rng.random() < 0.7:
            members = unzipped(data)
            member = rng.choice(list(members))
            return zipped(members | {member: damage(members[member])})
        at = rng.randrange(len(data))
        return data[:at] + rng.choice([b"", bytes([rng.choice(b'\0\xff[{("-9.e')]) + data[at + 1 :]])

    whole = file_formats.run_file(work_of(2)) if name == "a.iwrun" else file_formats.part_file(part_of())
    for _ in range(400):
        path.write_bytes(damage(whole))
        with suppress(Refusal):
            read(path)
