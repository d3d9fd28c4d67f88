"""Studies of a few sentences, and what an import leaves in them."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from humanstudy import responses, studies
from humanstudy.imports.choices import Choices
from humanstudy.imports.imported_answers import import_responses, preview_responses
from iwproject.actions import SHELL
from stimuli.models import StimulusSet
from tests.dashboard import command

BAKER, CAT, LONGER = "The baker sliced the", "The cat slept on the", "The baker sliced the fresh"
ITEMS = [[1, BAKER], [2, CAT], [3, LONGER]]


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def study_of(columns, rows, *options, language="en"):
    name = StimulusSet.unused_name("own")
    with TemporaryDirectory() as folder:
        path = Path(folder, "items.csv")
        path.write_bytes(as_csv(columns, *rows))
        command("import_items", name, path, "--language", language, *options)
    return studies.create_study(SHELL, name, StimulusSet.named(name))


def load(study, rows, action=import_responses, **choices):
    data = rows if isinstance(rows, bytes) else as_csv(*rows)
    return action(SHELL, study, data, "answers.csv", Choices(**choices))


def preview(study, rows, **choices):
    return load(study, rows, preview_responses, **choices)


def stored(study):
    """Each included person's answers, by the title of their item."""
    titles = {item.number: item.title for item in study.stimuli.items.all()}
    people = defaultdict(dict)
    for row in responses.responses(study, fillers=True):
        if row.included:
            people[row.participant][titles[row.item]] = row.answer
    return list(people.values())
