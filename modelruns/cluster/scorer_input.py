"""A run's rows as plain data for the scorer."""

import hashlib
import json
import math
from collections import defaultdict
from functools import lru_cache

from modelruns.models import Run
from modelruns.science.replies import Task
from modelruns.science.stopping import Stage
from modelruns.science.work import Cell, Item, Request, Settled, Work, cells
from stimuli.models import Prompt, StimulusSet, WordPool
from stimuli.science.prompts import item_prompts

# A query takes only so many values.
MANY = 10_000
TRIAL_ITEMS = 8
TRIAL_PROMPTS = 64
# A passage may be longer than the model's context, so only its last characters are tried.
PASSAGE_ENDING = 300
REQUESTED = ("model", "stamp", "untrained", "seeds", "samples", "asked_precision")


def request_of(run: Run) -> Request:
    asked = run.kind.asked(run)
    words = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest() if asked else ""
    requested = {name: getattr(run, name) for name in REQUESTED}
    return Request(run.stimuli.digest, words=words, kind=run.kind_name, **requested)


def settled_of(run: Run) -> Settled | None:
    return Settled(run.revision, run.precision, run.parameters or 0) if run.precision else None


def settle(run: Run, found: Settled) -> None:
    """Record the revision and precision, unless another scorer has done so first."""
    Run.objects.filter(pk=run.pk, precision="").update(**vars(found))
    run.refresh_from_db()


@lru_cache(maxsize=1)
def _pool(stimuli: int, digest: str) -> list[str]:
    return WordPool.objects.get(stimuli=stimuli).words


def work_of(run: Run, first: int, last: int) -> Work:
    """Return the run's work on the items at the places `first` to `last`."""
    stimuli = run.stimuli
    settled = settled_of(run)
    pool = _pool(stimuli.pk, stimuli.digest)
    return Work(
        request=request_of(run),
        settled=settled,
        language=stimuli.language,
        design=stimuli.design,
        items=_items(run, first, last),
        pool=[] if run.kind.reads_stored_prompts else pool,
        trial=[] if settled else _trial(stimuli, len(run.order.numbers), pool),
        stage=Stage(*run.stage) if run.stage else None,
        until=run.until,
        task=Task.from_json(run.task) if run.task else None,
    )


def _items(run: Run, first: int, last: int) -> dict[int, Item]:
    stimuli = run.stimuli
    numbers = run.order.numbers[first - 1 : last].tolist()
    places = {number: place for place, number in enumerate(numbers, first)}
    rows = stimuli.items.filter(number__in=places) if len(places) < MANY else stimuli.items.all()
    stored: dict[int, dict[Cell, str]] = defaultdict(dict)
    for prompt in Prompt.objects.filter(item__in=rows):
        stored[prompt.item_id][prompt.condition, prompt.window] = prompt.text

    items = {}
    for row in rows:
        if row.number not in places:
            continue
        texts = []
        if run.kind.reads_stored_prompts:
            texts = [stored[row.pk][cell] for cell in cells(stimuli.design)]
        words = (run.words or {}).get(str(row.number), [])
        items[places[row.number]] = Item(row.span(stimuli.language), row.target, texts, words, row.next_word)
    return items


def _trial(stimuli: StimulusSet, items: int, pool: list[str]) -> list[str]:
    """Return some evenly spaced prompts of some evenly spaced items, on which a precision is tried."""
    numbers = range(1, items + 1, math.ceil(items / TRIAL_ITEMS))
    texts = []
    for item in stimuli.items.filter(number__in=numbers):
        prompts = item_prompts(item.span(stimuli.language), stimuli.design, 0, pool)
        texts += [prompt.text[-PASSAGE_ENDING:] if item.passage else prompt.text for prompt in prompts]
    return texts[:: math.ceil(len(texts) / TRIAL_PROMPTS)]
