"""Drawing a stimulus set from a corpus, and freezing it."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Count

from iwproject import jobs
from iwproject.errors import Refusal
from stimuli.models import Corpus, Item, Prompt, StimulusSet, WordPool
from stimuli.science import items
from stimuli.science.articles import Article
from stimuli.science.design import PRESETS, Design
from stimuli.science.prompts import item_prompts

FROZEN_SEED = 0


def make_stimuli(name: str, corpus: Corpus, preset: str, **changes: Any) -> StimulusSet:
    """`changes` are fields of `Design` that differ from the preset."""
    StimulusSet.check_new_name(name)
    design = replace(PRESETS[preset], **changes)
    rows = corpus.articles.order_by("digest").values_list("text", "title", "domain")
    articles = jobs.progress((Article(*row) for row in rows), "articles", len(rows))
    drawn = items.draw(articles, corpus.language, design)
    if not drawn.items:
        raise Refusal(f"No article of “{corpus}” has an item for this design. {advice(corpus, design)}")
    return _freeze(name, corpus, preset, design, drawn)


def _freeze(name: str, corpus: Corpus, preset: str, design: Design, drawn: items.Draw) -> StimulusSet:
    content = [design.to_json(), [vars(item.span) for item in drawn.items], drawn.pool]
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    article_ids = dict(corpus.articles.values_list("digest", "pk"))
    with transaction.atomic():
        stimuli = StimulusSet.objects.create(
            name=name,
            corpus=corpus,
            language=corpus.language,
            preset=preset,
            settings=design.to_json(),
            for_people=design.for_people,
            digest=digest,
        )
        WordPool.objects.create(stimuli=stimuli, words=drawn.pool)
        rows = [
            Item(
                stimuli=stimuli,
                number=number,
                article_id=article_ids[item.article],
                domain=item.domain,
                target=item.target,
                key=item.span.key,
                distance=item.span.distance,
                words=item.span.words,
                marker=item.span.marker,
            )
            for number, item in enumerate(drawn.items, 1)
        ]
        Item.objects.bulk_create(rows, batch_size=500)
        if design.for_people:
            prompts = [
                Prompt(item=row, condition=prompt.condition, window=prompt.window, text=prompt.text)
                for row, item in zip(rows, drawn.items, strict=True)
                for prompt in item_prompts(item.span, design, FROZEN_SEED, drawn.pool)
            ]
            Prompt.objects.bulk_create(prompts, batch_size=500)
    return stimuli


def found(stimuli: StimulusSet) -> dict[int, int]:
    """The number of items at each distance of the design."""
    counts = dict(stimuli.items.order_by().values_list("distance").annotate(Count("pk")))
    return {distance: counts.get(distance, 0) for distance in stimuli.design.distances}


def shortfall(stimuli: StimulusSet) -> str:
    """Which distances have fewer items than were asked for and what would give more; "" if none has."""
    design = stimuli.design
    short = [f"{count} at distance {d}" for d, count in found(stimuli).items() if count < design.items]
    if not short:
        return ""
    return f"Fewer than the {design.items:,} items asked for: {', '.join(short)}. {advice(stimuli.corpus, design)}"


def advice(corpus: Corpus, design: Design) -> str:
    ways = []
    if design.start_at_sentence:
        ways.append("let spans start at any word")
    if design.span > Design.span:
        ways.append("shorten the span")
    if filtered := sum(count for reason, count in corpus.dropped.items() if reason.startswith(("under", "letters"))):
        ways.append(f"import the corpus with looser filters, which dropped {filtered:,} articles")
    return f"To get more, {', or '.join([*ways, 'use a larger corpus'])}."
