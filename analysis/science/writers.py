"""The tables of the models that wrote continuations."""

from collections import Counter
from collections.abc import Iterator

from analysis.science import cloze
from analysis.science.comparison import Row, Tables
from analysis.science.matching import prompt_of
from analysis.science.study import Material, Options
from modelruns.science.replies import Outcome


def tables(material: Material, options: Options) -> Tables:
    """Each writer's counts and norms for each prompt, made as the people's are."""
    writers = material.of_writers()
    return {
        name: [{"source": writer.name} | row for writer in writers for row in rows_of(writer, options)]
        for name, rows_of in (("reply_cloze", cloze.cloze_rows), ("reply_norms", cloze.norm_rows))
        if writers
    }


def count_rows(material: Material, options: Options) -> Iterator[Row]:
    """What became of each writer's replies. No writer is matched to people who saw no intact text."""
    matched = material.used(options) if material.shows_normal else []
    of_people = Counter(prompt_of(answer.cell) for answer in matched)
    for writer in material.writers:
        own, replies = Counter(prompt_of(answer.cell) for answer in writer.answers), sum(writer.outcomes.values())
        yield {
            "source": writer.source,
            "left_out": 1 - len(writer.answers) / replies,
            "replies": replies,
            "refusals": writer.outcomes.get(Outcome.REFUSAL, 0),
            "no_continuation": writer.outcomes.get(Outcome.NO_CONTINUATION, 0),
            "usable": len(writer.answers),
            "uncoded": sum(answer.category is None for answer in writer.answers) if material.categories else None,
            "unmatched_texts": len(of_people - own),
        }
