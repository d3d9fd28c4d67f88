"""The files that carry a run to a machine without the site, and its scores back. Both are ZIP archives of JSON and
arrays, so reading one runs no code.
"""

import hashlib
import io
import json
import math
import os
import re
import shutil
import tempfile
import tokenize
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np
from numpy.lib import format as npy

from iwproject.errors import Refusal
from iwproject.files import archives
from modelruns.cluster.json_stream import REFERENCE_COST, Budget, JsonStream
from modelruns.kinds import RUN_KINDS, kind_for, kind_of
from modelruns.science import predictions
from modelruns.science.predictions import ItemScore, Prediction
from modelruns.science.replies import Finish, Reply, Task
from modelruns.science.stopping import Stage
from modelruns.science.work import Item, Request, Settled, Work, cells
from stimuli.languages import LANGUAGES
from stimuli.science import answers
from stimuli.science.design import Design
from stimuli.science.spans import Span

FORMAT = 1
SUFFIX = ".iwscores"
# A file does not name these kinds of run, since its other fields tell them apart. It names any other kind.
IMPLIED_KINDS = ("grid", "margin", "answers", "words")
FACTS = ("device", "path", "iwlab", "torch", "transformers")
# The bytes of memory that reading a file may take. A file that is large on the disk may take a multiple of its size.
MEMORY = 200 * 2**20
MEMORY_PER_BYTE = 10
# The bytes that the objects of an item or a prediction take, and the most that a character of parsed JSON takes.
OBJECT_COST = 700
CHARACTER_COST = 50
# Each member's size is compared with the budget when it is read.
ANY_SIZE = 2**63
DAMAGE = (*archives.DAMAGE, LookupError, TypeError, AttributeError)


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
    return hashlib.sha256(json.dumps(_request_to_json(request)).encode()).hexdigest()[:12]


def _request_to_json(request: Request) -> dict[str, Any]:
    fields = asdict(request)
    del fields["kind"]
    fields["is_lean"] = request.kind == "margin"
    if request.kind not in IMPLIED_KINDS:
        fields["kind"] = request.kind
    return fields


def _request_from_json(values: dict[str, Any], name: str, usual_kind: str) -> Request:
    """`usual_kind` is the kind of a run that has neither words nor a margin, if the file names none."""
    fields = dict(values)
    is_lean = fields.pop("is_lean")
    _require(isinstance(is_lean, bool))
    if fields["words"]:
        implied_kind = "words"
    elif is_lean:
        implied_kind = "margin"
    else:
        implied_kind = usual_kind
    fields.setdefault("kind", implied_kind)
    request = _typed(Request, fields)
    if request.kind not in RUN_KINDS:
        raise Refusal("{name} is in a newer format; update iwlab.", name=name)
    return request


def _zipped(kind: str, described: dict[str, Any], **members: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{kind}.json", json.dumps({"format": FORMAT, kind: described}, ensure_ascii=False))
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED)
    return file.getvalue()


def memory_for(path: Path) -> int:
    """The memory that reading a file of the user's own may take. An upload gets `MEMORY`, whatever its size."""
    return max(MEMORY, MEMORY_PER_BYTE * path.stat().st_size)


def damaged_scores(name: str) -> Refusal:
    return Refusal(
        "{name} is damaged, or is no scores file of iwlab. Copy it again, or run `iwlab score` again to replace it.",
        name=name,
    )


@contextmanager
def _refusing_damage(refusal: Refusal) -> Iterator[None]:
    """Raise this refusal for any sign of damage, including those that `archives` words for files that people save."""
    try:
        yield
    except DAMAGE as error:
        raise refusal from error
    except Refusal as error:
        if isinstance(error.__cause__, DAMAGE):
            raise refusal from error
        raise


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("The file does not have the form that iwlab writes.")


def _check_format(number: object, name: str) -> None:
    if number != FORMAT:
        raise Refusal("{name} is in a newer format; update iwlab.", name=name)


def _typed(kind: Any, values: dict[str, Any]) -> Any:
    """Build a dataclass of plain fields, from values that a database can store."""
    for name, wanted in kind.__annotations__.items():
        value = values[name]
        _require(type(value) is wanted)
        if wanted is str:
            _require(value.isprintable())
        else:
            _require(0 <= value < 2**63)
    return kind(**values)


def run_file(work: Work) -> bytes:
    return _zipped("run", work.to_json() | {"request": _request_to_json(work.request)})


def read_run(path: Path) -> Work:
    budget = Budget(path.name, memory_for(path))
    fields = {}
    damaged = Refusal("{name} is damaged, or is no run file of iwlab. Copy it or pack it again.", name=path.name)
    with path.open("rb") as file, _refusing_damage(damaged), archives.open_zip(file, path.name, ANY_SIZE) as archive:
        budget.check(archive.getinfo("run.json").file_size)
        with archive.open("run.json") as member:
            stream = JsonStream(member, budget)
            keys = stream.object_keys()
            _require(next(keys, None) == "format")
            _check_format(stream.piece(), path.name)
            for key in keys:
                _require(key == "run")
                fields = {field: _read_run_field(stream, field) for field in stream.object_keys()}
            stream.end()
        fields["request"] = _request_from_json(fields["request"], path.name, kind_for(fields["design"]).name)
        work = Work(**fields)
        _check_run(work)
        return work


def _read_run_field(stream: JsonStream, field: str) -> Any:
    budget = stream.budget
    if field == "items":
        return {int(place): _item(stream.piece(), budget) for place in stream.object_keys()}
    if field in ("pool", "trial"):
        return [budget.strings([text])[0] for text in stream.elements()]
    if field == "known":
        return [_known_deficits(values, budget) for values in stream.elements()]
    value = stream.piece(CHARACTER_COST)
    if field == "design":
        return Design.from_json(value)
    if field == "settled" and value is not None:
        return _typed(Settled, value)
    if field == "stage" and value is not None:
        return Stage(*value)
    if field == "task":
        return Task.from_json(value)
    return value


def _item(values: dict[str, Any], budget: Budget) -> Item:
    budget.spend(OBJECT_COST)
    item = Item(**values)
    span = Span(**values["span"])
    budget.strings([span.key, span.marker, item.target, item.next_word])
    _require(span.language in LANGUAGES and type(span.distance) is int)
    span = replace(span, words=tuple(budget.strings(span.words)))
    return Item(span, item.target, budget.strings(item.texts), budget.strings(item.words), item.next_word)


def _known_deficits(values: Any, budget: Budget) -> np.ndarray:
    deficits = np.array(values, np.float32)
    _require(deficits.ndim == 3 and deficits.size)
    budget.spend(OBJECT_COST + CHARACTER_COST * deficits.size)
    return deficits


def _check_run(work: Work) -> None:
    design = work.design
    stage = work.stage
    kind = kind_of(work)
    _require(work.language in LANGUAGES and work.request.seeds > 0 and isinstance(work.until, int | float))
    _require(work.items and sorted(work.items) == list(range(1, len(work.items) + 1)))
    _require(kind.has_stages == (stage is not None))
    if kind.reads_stored_prompts:
        _require({len(item.texts) for item in work.items.values()} == {len(cells(design))})
    _require(kind.has_task == (work.task is not None) and not kind.settled_without_model)
    if work.task:
        _require(work.task.cells and set(work.task.cells) <= set(cells(design)))
        _require(0 < work.task.shortest <= work.task.longest <= answers.MAX_CHARACTERS)
    if stage:
        _require(len(work.known) + 1 == stage.first <= stage.last <= len(work.items))
        _require(stage.conditions and set(stage.conditions) <= set(design.conditions))
        _require(all(deficits.shape == kind.deficits_shape(work) for deficits in work.known))


def part_file(part: Part) -> bytes:
    described = {"request": _request_to_json(part.request), "settled": asdict(part.settled), "facts": part.facts}
    described["items"] = {"first": part.first, "each": [(s.digest, s.tokens, s.unknown_tokens) for s in part.scores]}
    return _zipped("scores", described, arrays=predictions.pack(part.scores))


def memory_of(score: ItemScore) -> int:
    """About how much of a reader's memory an item's scores take."""
    weights = sum(len(prediction.weights) for prediction in score.predictions.values())
    replies = sum(OBJECT_COST + 4 * len(reply.text) for own in score.replies.values() for reply in own)
    objects = 2 * OBJECT_COST * (1 + len(score.predictions) + len(score.surprisals))
    return objects + score.deficits.nbytes + (4 + REFERENCE_COST) * weights + replies


def read_part(path: Path, name: str, memory: int | None = None) -> Part:
    memory = memory or memory_for(path)
    budget = Budget(name, memory)
    with path.open("rb") as file, _refusing_damage(damaged_scores(name)), tempfile.TemporaryFile() as arrays:
        with archives.open_zip(file, name, ANY_SIZE) as archive:
            _require(len(archive.infolist()) < 10)
            document = archives.read_json(archive, "scores.json", name, memory // 2)
            _check_format(document["format"], name)
            described = document["scores"]
            request = _request_from_json(described["request"], name, "grid")
            settled = _typed(Settled, described["settled"])
            facts = {fact: described["facts"][fact][:500] for fact in FACTS}
            _require(b"\0" not in "".join(facts.values()).encode())
            first = int(described["items"]["first"])
            budget.spend(OBJECT_COST * len(described["items"]["each"]))
            each = [_described_item(*item) for item in described["items"]["each"]]
            # Whatever else the document holds is not charged to the budget, so it is released now.
            del document, described
            budget.check(archive.getinfo("arrays").file_size)
            with archive.open("arrays") as member:
                shutil.copyfileobj(member, arrays)
        with archives.open_zip(arrays, name, ANY_SIZE) as archive:
            _require(len(archive.infolist()) < 10)
            scores = _read_scores(archive, each, budget)
    # A scores file has no design, so only its predictions show that its set is for people.
    if request.kind == "grid" and scores[0].predictions:
        request = replace(request, kind="answers")
    return Part(request, settled, facts, first, scores)


def _described_item(digest: str, tokens: int, unknown_tokens: int) -> tuple[str, int, int]:
    _require(re.fullmatch("[0-9a-f]{64}", digest) and 0 <= unknown_tokens <= tokens < 2**63)
    return digest, int(tokens), int(unknown_tokens)


def _read_scores(archive: zipfile.ZipFile, each: Sequence[tuple[str, int, int]], budget: Budget) -> list[ItemScore]:
    """Read what `predictions.pack` wrote, given each item's digest and counts of tokens."""
    deficits = _read_array(archive, "deficits", np.float32, 4, budget)
    split = _read_array(archive, "split", np.bool_, 1, budget)
    weights = _read_array(archive, "weights", np.float32, 1, budget)
    _require(len(deficits) == len(split) == len(each) > 0)
    budget.check(REFERENCE_COST * len(weights))
    scores = [ItemScore(deficits[place], *each[place], is_split=bool(split[place])) for place in range(len(each))]

    for place, condition, window, units, sampled, left_out in _read_list(archive, "listing", budget):
        budget.strings([condition])
        _require(place >= 0 and (condition, window) not in scores[place].predictions)
        _require(isinstance(window, int | None) and isinstance(sampled, bool) and math.isfinite(left_out))
        _require(len(units) <= len(weights))
        own = weights[: len(units)]
        weights = weights[len(units) :]
        scores[place].predictions[condition, window] = Prediction(budget.strings(units), own, sampled, left_out)
    if "replies.npy" in archive.namelist():
        _read_replies(archive, scores, budget)
    if "surprisals.npy" in archive.namelist():
        for place, alternative, surprisal in _read_list(archive, "surprisals", budget):
            budget.strings([alternative])
            _require(place >= 0 and 0 <= surprisal < math.inf)
            scores[place].surprisals[alternative] = float(surprisal)
    return scores


def _read_replies(archive: zipfile.ZipFile, scores: Sequence[ItemScore], budget: Budget) -> None:
    for place, condition, window, replies in _read_list(archive, "replies", budget):
        budget.spend(OBJECT_COST * len(replies))
        _require(place >= 0 and (condition, window) not in scores[place].replies)
        texts = budget.strings([text for text, _finish in replies])
        finishes = [Finish(finish) for _text, finish in replies]
        scores[place].replies[condition, window] = list(map(Reply, texts, finishes))


def _read_list(archive: zipfile.ZipFile, key: str, budget: Budget) -> Iterator[Any]:
    """The elements of a JSON list that is stored as an array of bytes."""
    budget.check(archive.getinfo(f"{key}.npy").file_size // 2)
    with archive.open(f"{key}.npy") as member:
        _read_shape(member, np.uint8)
        stream = JsonStream(member, budget)
        for element in stream.elements():
            budget.spend(OBJECT_COST)
            yield element
        stream.end()


def _read_shape(member: IO[bytes], dtype: type) -> tuple[int, ...]:
    """Read an array's header. Only version 1 has a limit on the header's length, and iwlab writes no other."""
    _require(npy.read_magic(member) == (1, 0))
    try:
        shape, _is_fortran_order, found = npy.read_array_header_1_0(member)
    except (SyntaxError, tokenize.TokenError) as error:
        raise ValueError("The array's header cannot be parsed.") from error
    _require(found == dtype and min(shape) >= 0)
    return shape


def _read_array(archive: zipfile.ZipFile, key: str, dtype: type, dimensions: int, budget: Budget) -> np.ndarray:
    with archive.open(f"{key}.npy") as member:
        shape = _read_shape(member, dtype)
        size = math.prod(shape) * np.dtype(dtype).itemsize
        budget.spend(size)
        _require(len(shape) == dimensions and member.tell() + size == archive.getinfo(f"{key}.npy").file_size)
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def write_to_disk(path: Path, content: bytes) -> None:
    """Return only once the content is on the disk. A file that is renamed sooner may be empty after a crash."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def save(part: Part, folder: Path) -> None:
    """Whole or not at all, whenever the process is killed."""
    unfinished = folder / f".{uuid4().hex}"
    write_to_disk(unfinished, part_file(part))
    unfinished.replace(folder / f"{name_of(part.request)}-{part.first}-{part.last}{SUFFIX}")


def in_order(file: Path | str) -> list[str]:
    """For sorting files by their first item, as a run's stages need."""
    return [part.zfill(9) for part in Path(file).name.split("-")]


def saved(request: Request, folder: Path) -> dict[Path, range]:
    """This run's files in the folder, in order, each with the places that its name says it holds."""
    pattern = re.compile(rf"{name_of(request)}-(\d+)-(\d+){re.escape(SUFFIX)}")
    matches = {file: pattern.fullmatch(file.name) for file in sorted(folder.iterdir(), key=in_order)}
    return {file: range(int(match[1]), int(match[2]) + 1) for file, match in matches.items() if match}
