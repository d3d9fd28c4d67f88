"""A run's rows as plain data for the scorer."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from modelruns.models import Run
from modelruns.science.stopping import Stage
from modelruns.science.work import Cell, Item, Request, Settled, Work, cells
from stimuli.models import Prompt, StimulusSet, WordPool
from stimuli.science.prompts import item_prompts

# A query takes only so many values.
MANY = 10_000
TRIAL_ITEMS = 8
TRIAL_PROMPTS = 64
REQUESTED = ("model", "stamp", "untrained", "seeds", "samples", "asked_precision")


def request_of(run: Run) -> Request:
    words = hashlib.sha256(json.dumps(run.words, sort_keys=True).encode()).hexdigest() if run.words else ""
    return Request(
        run.stimuli.digest, words=words, is_lean=bool(run.until), **{name: getattr(run, name) for name in REQUESTED}
    )


def settled_of(run: Run) -> Settled | None:
    return Settled(run.revision, run.precision, run.parameters or 0) if run.precision else None


def settle(run: Run, found: Settled) -> None:
    """Unless somebody else was first."""
    Run.objects.filter(pk=run.pk, precision="").update(**vars(found))
    run.refresh_from_db()


@lru_cache(maxsize=1)
def _pool(stimuli: int, digest: str) -> list[str]:
    return WordPool.objects.get(stimuli=stimuli).words


def work_of(run: Run, first: int, last: int) -> Work:
    stimuli, design, settled = run.stimuli, run.stimuli.design, settled_of(run)
    places = {number: place for place, number in enumerate(run.order[0][first - 1 : last].tolist(), first)}
    rows = stimuli.items.filter(number__in=places) if len(places) < MANY else stimuli.items.all()
    frozen: dict[int, dict[Cell, str]] = defaultdict(dict)
    for prompt in Prompt.objects.filter(item__in=rows):
        frozen[prompt.item_id][prompt.condition, prompt.window] = prompt.text
    items = {
        places[row.number]: Item(
            row.span(stimuli.language),
            row.target,
            [frozen[row.pk][cell] for cell in cells(design)] if design.for_people else [],
            (run.words or {}).get(str(row.number), []),
        )
        for row in rows
        if row.number in places
    }
    pool, count = _pool(stimuli.pk, stimuli.digest), len(run.order[0])
    trial = [] if settled else _trial(stimuli, range(1, count + 1, -(-count // TRIAL_ITEMS)), pool)
    pool, stage = [] if design.for_people else pool, run.stage and Stage(*run.stage)
    return Work(request_of(run), settled, stimuli.language, design, items, pool, trial, stage, run.until)


def _trial(stimuli: StimulusSet, numbers: Iterable[int], pool: list[str]) -> list[str]:
    spans = [item.span(stimuli.language) for item in stimuli.items.filter(number__in=numbers)]
    texts = [prompt.text for span in spans for prompt in item_prompts(span, stimuli.design, 0, pool)]
    return texts[:: -(-len(texts) // TRIAL_PROMPTS)]
