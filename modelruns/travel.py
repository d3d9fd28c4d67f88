"""Sending a run away as a file, and taking its scores back."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, starmap
from pathlib import Path

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from iwproject.model_names import is_hub_id
from modelruns import plain, results, runs, shards
from modelruns.models import Run
from modelruns.science import checkpoints, files
from modelruns.science.files import Part
from modelruns.science.predictions import ItemScore
from modelruns.science.work import Request, Work, cells, digest_of, scored_cells
from stimuli.models import StimulusSet

# Of so many parts a run, the first item's prompts are made again and compared.
PARTS_PROBED = 20
RANGES_SHOWN = 10


def pack(actor: Actor, run: Run) -> bytes:
    """The site's own workers leave the run alone from now on."""
    with transaction.atomic():
        Run.objects.filter(pk=run.pk).exclude(state=Run.State.DONE).update(state=Run.State.AWAY, error="", refusal=None)
        log(actor, run, "Packed to be scored elsewhere")
    run.refresh_from_db()
    work = plain.work_of(run, 1, len(run.order[0]))
    known = results.beginning(run, work.stage.first - 1).tolist() if work.stage and work.stage.first > 1 else []
    return files.run_file(replace(work, known=known))


def missing(run: Run) -> str:
    """The places without scores, as ranges."""
    ranges: list[list[int]] = []
    for first, last in run.shards.filter(finished_at=None).order_by("first").values_list("first", "last"):
        if ranges and ranges[-1][1] == first - 1:
            first = ranges.pop()[0]
        ranges.append([first, last])
    told = [f"{first}–{last}" if first < last else str(first) for first, last in ranges]
    return ", ".join(told[:RANGES_SHOWN] + ["…"] * (len(told) > RANGES_SHOWN))


def status(run: Run) -> str:
    if run.state == Run.State.DONE:
        return _("{run} is complete.").format(run=run)
    told = _("{run} has {done:,} of {items:,} items. Missing: {ranges}.")
    return told.format(run=run, done=run.items_done, items=run.items, ranges=missing(run))


def import_scores(actor: Actor, source: Path) -> list[Run]:
    """From a folder, a ZIP file of one, or a single file. Items that have scores already keep them."""
    found: dict[Request, Run] = {}
    seen: dict[int, int] = defaultdict(int)
    for name, part in _parts(source):
        run = found[part.request] = found.get(part.request) or _run_for(part, name)
        _check(run, part, name, is_probed=seen[run.pk] < PARTS_PROBED)
        with transaction.atomic():
            plain.settle(run, part.settled)
            if (run.revision, run.precision) != (part.settled.revision, part.settled.precision):
                raise Refusal(
                    "{name} was scored with the weights {theirs}, but the rest of its run with {ours}.",
                    name=name,
                    theirs=f"{part.settled.revision[:12]} in {part.settled.precision}",
                    ours=f"{run.revision[:12]} in {run.precision}",
                )
            shards.adopt(run, part.first, part.scores, part.facts)
        seen[run.pk] += 1
    if not found:
        raise Refusal("There are no scores in {name}; they are the files that `iwlab score` wrote.", name=source.name)
    for run in found.values():
        run.refresh_from_db()
        log(actor, run, "Imported scores")
    return list(found.values())


def _parts(source: Path) -> Iterator[tuple[str, Part]]:
    if source.is_dir() or source.suffix == files.SUFFIX:
        paths = sorted(source.rglob(f"[!.]*{files.SUFFIX}"), key=files.in_order) if source.is_dir() else [source]
        yield from ((path.name, files.read_part(path, path.name)) for path in paths)
        return
    try:
        with files.checked_zip(source) as archive:
            for entry in sorted(archive.namelist(), key=files.in_order):
                if (name := entry.rpartition("/")[2]).endswith(files.SUFFIX) and not name.startswith("."):
                    yield name, files.read_part(io.BytesIO(archive.read(entry)), name)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise Refusal("{name} is damaged, or is no {kind} file of iwlab.", name=source.name, kind="ZIP") from error


def _run_for(part: Part, name: str) -> Run:
    """The run that was packed. Scores from a notebook get a new one, unless they name a folder of this machine."""
    request, sets = part.request, StimulusSet.objects.filter(digest=part.request.stimuli)
    asked = {field: getattr(request, field) for field in plain.REQUESTED}
    run = next((run for run in Run.objects.filter(stimuli__in=sets, **asked) if plain.request_of(run) == request), None)
    if run and run.stamp and checkpoints.digest(Path(run.model)) not in (None, part.settled.revision):
        raise Refusal("{name} was scored with other weights than those in {model}.", name=name, model=run.model)
    if run:
        return run
    if not (stimuli := sets.first()):
        raise Refusal("{name} has the scores of other prompts than any stimulus set on this site.", name=name)
    if (
        request.words
        or request.is_lean
        or request.stamp
        or not is_hub_id(request.model)
        or Path(request.model).exists()
    ):
        raise Refusal("The run that {name} belongs to is no longer on this site; pack it again.", name=name)
    _check_shape(part, Work(request, None, stimuli.language, stimuli.design, {}, [], []), name)
    options = {"untrained": request.untrained, "seeds": request.seeds, "samples": request.samples}
    return runs.for_elsewhere(stimuli, request.model, precision=request.asked_precision, **options)


def _check(run: Run, part: Part, name: str, *, is_probed: bool) -> None:
    work = plain.work_of(run, part.first, part.last)
    if work.stage:
        # The part may be of another stage than the run's.
        scored = tuple(compress(work.design.conditions, (np.isfinite(own).any() for own in part.scores[0].deficits)))
        work = replace(work, stage=work.stage._replace(conditions=scored or work.stage.conditions))
    if not 1 <= part.first <= part.last <= len(run.order[0]) or (
        is_probed and digest_of(work.texts(part.first)) != part.scores[0].digest
    ):
        raise Refusal("{name} has the scores of other prompts than its run.", name=name)
    _check_shape(part, work, name)


def _check_shape(part: Part, work: Work, name: str) -> None:
    design, is_of_words = work.design, bool(work.request.words)
    shape = (0, 0, 0) if is_of_words else (len(design.conditions), len(design.windows), work.request.seeds)
    wanted = [set(), set(design.reference_cells)] if is_of_words else [set(cells(design) * design.for_people)]

    def is_sound(place: int, score: ItemScore) -> bool:
        if score.deficits.shape != shape or score.predictions.keys() not in wanted:
            return False
        deficits = score.deficits[scored_cells(design, work.design_of(place))] if work.stage else score.deficits
        return np.isfinite(np.concatenate([deficits.ravel(), *(s.weights for s in score.predictions.values())])).all()

    if not all(starmap(is_sound, enumerate(part.scores, part.first))) or len(part.settled.precision) > 10:
        raise Refusal("{name} is damaged, or is no {kind} file of iwlab.", name=name, kind="scores")
