"""The commands for a machine that has no site, no database and perhaps no network. They start without Django."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from huggingface_hub import try_to_load_from_cache
from tqdm import tqdm

from iwproject.errors import Refusal
from modelruns.cluster import file_formats
from modelruns.science import checkpoints
from modelruns.science.stopping import margins, next_stage
from modelruns.science.work import Settled, Work

SAVE_SECONDS = 20
# A Chinese item's predictions can take a megabyte.
MAX_ITEMS_FOR_PEOPLE = 20
# A file is saved early enough that an upload of it will be read.
MAX_FILE_MEMORY = file_formats.MEMORY // 8
MAX_PARTS = 1_000
# Items taken over from another part at a time.
HELPING = 10


def _parser(command: str, description: str | None, *, scores: bool = True) -> ArgumentParser:
    parser = ArgumentParser(f"iwlab {command}", description=description)
    parser.add_argument("file", type=Path, help="from `iwlab pack_run`")
    if scores:
        parser.add_argument("--out", type=Path, required=True, help="a folder for the scores")
        parser.add_argument("--model", type=Path, help="where the run's model folder is on this machine")
    return parser


def _read(given: Namespace) -> tuple[Work, Work]:
    """The work as it was asked for, and with its model where it is here."""
    work = file_formats.read_run(given.file)
    if not given.model:
        return work, work
    if not re.match(r"[/\\]|[A-Za-z]:", work.request.model):
        raise Refusal("This run is of {model} on Hugging Face; `iwlab fetch` downloads it.", model=work.request.model)
    return work, replace(work, request=replace(work.request, model=str(given.model.absolute())))


def score(arguments: list[str]) -> None:
    """Score a packed run, or a part of it. Run it again to go on where it was."""
    parser = _parser("score", score.__doc__)
    parser.add_argument("--part", default="1/1", metavar="I/N", help="the I-th of N parts, from 1")
    given = parser.parse_args(arguments)
    if not ((asked := re.fullmatch(r"(\d{1,6})/(\d{1,6})", given.part)) and 0 < int(asked[1]) <= int(asked[2])):
        raise Refusal("Name a part as I/N, such as 2/8.")
    (work, here), index, count = _read(given), int(asked[1]), int(asked[2])
    given.out.mkdir(parents=True, exist_ok=True)
    scoring = _Scoring(work, here, given.out)
    if work.stage:
        done, margin = scoring.stages(index, count)
        told = "has reached its margin" if margin <= work.until else f"ran out of items at ± {margin:.4f} nats"
        print(f"The run {told}: {done:,} items, in {given.out}.")
    else:
        scoring.score(own := _share(1, len(work.items), index, count))
        print(f"Part {given.part} is scored: {len(own):,} items, in {given.out}.")


def _share(first: int, last: int, index: int, count: int) -> range:
    return range(first + (last - first + 1) * (index - 1) // count, first + (last - first + 1) * index // count)


@dataclass
class _Scoring:
    """`here` is the work with its model where it is on this machine."""

    work: Work
    here: Work
    out: Path
    intact: set[Path] = field(default_factory=set)

    def saved(self, wanted: range) -> dict[int, Path]:
        """The wanted items that have scores in the folder, each with the first file that has it."""
        found: dict[int, Path] = {}
        for file, places in file_formats.saved(self.work.request, self.out).items():
            overlap = range(max(wanted.start, places.start), min(wanted.stop, places.stop))
            if overlap and self._is_intact(file, places):
                for place in overlap:
                    found.setdefault(place, file)
        return found

    def _is_intact(self, file: Path, places: range) -> bool:
        """Read the file as an import would. If it is damaged, give it a name that the import passes over."""
        if file in self.intact:
            return True
        # Another part may be setting the same file aside.
        with suppress(FileNotFoundError):
            with suppress(Refusal):
                part = file_formats.read_part(file, file.name)
                if (part.request, range(part.first, part.last + 1)) == (self.work.request, places):
                    self.intact.add(file)
                    return True
            file.replace(file.with_suffix(".damaged"))
            print(f"{file.name} is damaged, so its items are scored again.", file=sys.stderr)
        return False

    @cached_property
    def loaded(self) -> tuple[Any, Settled]:
        scorer = import_module("modelruns.science.scoring").Scorer()
        agreed = self.out / file_formats.name_of(self.work.request) / "settled.json"
        if not (self.work.settled or agreed.exists()):
            _propose(scorer.prepare(self.here), agreed)
        settled = self.work.settled or _read_agreed(agreed)
        return scorer, scorer.prepare(replace(self.here, settled=settled))

    def stages(self, index: int, count: int) -> tuple[int, float]:
        """The number of items that the run took, and its widest margin.

        No part waits for another, which may not have started: after its own share it takes what is left.
        """
        work, known = self.work, list(self.work.known)
        distances = np.array([work.items[place].span.distance for place in sorted(work.items)])
        stage = work.stage
        while stage:
            self.here = replace(self.here, stage=stage)
            self.score(_share(stage.first, stage.last, index, count))
            for other in range(index, index + count - 1):
                share = _share(stage.first, stage.last, other % count + 1, count)
                # From the far end, to meet that part halfway.
                for end in range(len(share), 0, -HELPING):
                    self.score(share[max(0, end - HELPING) : end])
            known += self._deficits(range(stage.first, stage.last + 1))
            stage = next_stage(work.design, distances, np.stack(known), work.until)
        return len(known), max(margins(work.design, distances, np.stack(known)).values())

    def _deficits(self, places: range) -> list[np.ndarray]:
        # Another part may have set a damaged file aside since these were looked at.
        self.score(places)
        found = self.saved(places)
        parts = {file: file_formats.read_part(file, file.name) for file in set(found.values())}
        return [parts[found[place]].scores[place - parts[found[place]].first].deficits for place in places]

    def score(self, wanted: range) -> None:
        if not (numbers := sorted(set(wanted) - self.saved(wanted).keys())):
            return
        (scorer, settled), request, total = self.loaded, self.work.request, len(wanted)
        most = MAX_ITEMS_FOR_PEOPLE if self.work.design.for_people else total
        with tqdm(desc=request.model, total=total, initial=total - len(numbers), unit="item", mininterval=2) as bar:
            for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
                stretch, scores, since = [number for _, number in run], [], time.monotonic()
                memory = 0
                for number, one in zip(stretch, scorer.score(self.here, stretch), strict=True):
                    scores.append(one)
                    bar.update()
                    memory += file_formats.memory_of(one)
                    is_full = len(scores) == most or memory > MAX_FILE_MEMORY
                    if number == stretch[-1] or is_full or time.monotonic() - since > SAVE_SECONDS:
                        first = number - len(scores) + 1
                        file_formats.save(file_formats.Part(request, settled, scorer.facts(), first, scores), self.out)
                        scores, memory, since = [], 0, time.monotonic()
        if len(self.saved(wanted)) < len(wanted):
            raise Refusal("Scores in {folder} cannot be read back; check its disk and run this again.", folder=self.out)


def _read_agreed(agreed: Path) -> Settled:
    try:
        return Settled(**json.loads(agreed.read_bytes()))
    except (ValueError, TypeError) as error:
        raise Refusal("{file} is damaged; delete its folder and run this again.", file=agreed) from error


def _propose(found: Settled, agreed: Path) -> None:
    """Of parts that start together, the first decides the revision and precision for all. A folder appears whole."""
    (draft := agreed.parent.with_name(f".{uuid4().hex}")).mkdir()
    file_formats.write_to_disk(draft / agreed.name, json.dumps(vars(found)).encode())
    try:
        draft.rename(agreed.parent)
    except OSError:
        shutil.rmtree(draft)


def fetch(arguments: list[str]) -> None:
    """Download a packed run's model, for machines that share this one's home folder but have no network."""
    work = file_formats.read_run(_parser("fetch", fetch.__doc__, scores=False).parse_args(arguments).file)
    checkpoint = checkpoints.locate(work.request.model, work.settled.revision if work.settled else "")
    if not work.request.untrained:
        checkpoint.fetch_weights()
    print(f"{work.request.model} is in {checkpoint.folder}.")


def submit(arguments: list[str]) -> None:
    """Send a packed run's parts to Slurm as a job array. Any other option goes to sbatch, such as --gpus=1."""
    parser = _parser("submit", submit.__doc__)
    parser.add_argument("--parts", type=int, required=True)
    parser.allow_abbrev = False
    given, for_slurm = parser.parse_known_args(arguments)
    (work, here), out = _read(given), given.out.absolute()
    if not 1 <= given.parts <= (most := min(MAX_PARTS, len(work.items))):
        raise Refusal("Ask for 1 to {most:,} parts.", most=most)
    out.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-m", "iwproject", "score", str(given.file.absolute()), "--out", str(out)]
    command += ["--model", str(given.model.absolute())] if given.model else []
    script = f'#!/bin/sh\nHF_HUB_OFFLINE=1 exec {shlex.join(command)} --part "$SLURM_ARRAY_TASK_ID/{given.parts}"\n'
    options = ["--job-name=iwlab", f"--array=1-{given.parts}", f"--chdir={out}", "--output=part-%a.log"]
    if not shutil.which("sbatch"):
        raise Refusal("There is no sbatch here; run this on the cluster's login node.")
    _check_model_is_here(here)
    if subprocess.run(["sbatch", *options, *for_slurm], input=script, text=True, check=False).returncode:
        raise Refusal("Slurm did not take the job.")


def _check_model_is_here(work: Work) -> None:
    """The jobs have no network, so without the model each would wait its turn in the queue and then fail."""
    model, settled = work.request.model, work.settled
    if Path(model).is_absolute():
        if not _holds_model(Path(model), work.request.untrained):
            raise Refusal("There is no whole model in {model}; say where it is with --model.", model=model)
        return
    repository, _, named = model.partition("@")
    config = try_to_load_from_cache(repository, "config.json", revision=settled.revision if settled else named or None)
    if not (isinstance(config, str) and _holds_model(Path(config).parent, work.request.untrained)):
        raise Refusal("{model} is not on this machine; download it first with `iwlab fetch`.", model=model)


def _holds_model(folder: Path, untrained: bool) -> bool:
    """An untrained control needs no weights. Weights in several files have an index that names them all."""
    if not (folder / "config.json").is_file():
        return False
    if untrained:
        return True
    for weights in ("model.safetensors", "pytorch_model.bin"):
        if (folder / weights).is_file():
            return True
        with suppress(OSError, ValueError, KeyError):
            index = json.loads((folder / f"{weights}.index.json").read_bytes())
            if all((folder / name).is_file() for name in set(index["weight_map"].values())):
                return True
    return False


def check_gpu(arguments: list[str]) -> None:
    """Try this host's device against plain float32 passes, and measure it."""
    import_module("modelruns.science.check_gpu").main(arguments)
