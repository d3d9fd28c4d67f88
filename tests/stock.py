"""Stocking an installation from inside it: `lab.python("from tests.stock import ...")`."""

import random

from django.contrib.auth.models import User
from django.db import connection, transaction

from humanstudy import studies
from humanstudy.models import Earning, Participant, Trial
from humanstudy.participation import answering, enrolment, progress
from humanstudy.recruiters import Arrival
from humanstudy.wording import texts
from iwproject.actions import SHELL
from modelruns.runs import start_run
from stimuli.corpora.storage import create_corpus
from stimuli.items.sets import make_stimuli
from stimuli.models import StimulusSet
from stimuli.science.articles import Filters
from tests.crowd import CHARACTERS, PASSWORD
from tests.texts import made_up


def open_study(name, items=50, **settings):
    """A Chinese study, and an administrator to watch it."""
    if not User.objects.filter(username="researcher").exists():
        User.objects.create_superuser("researcher", password=PASSWORD)
    stimuli = StimulusSet.objects.filter(name="people").first() or make_stimuli(
        SHELL, "people", create_corpus(SHELL, "zh", made_up("zh", items + 3), "zh", Filters()), "human", items=items
    )
    study = studies.create_study(SHELL, name, stimuli, **settings)
    studies.open_study(SHELL, study)
    return study


def queue_grid(model, items, seeds):
    corpus = create_corpus(SHELL, "en", made_up("en", items + 2), "en", Filters())
    grid = make_stimuli(SHELL, "grid", corpus, "exp1", items=items, distances=(5,))
    return start_run(SHELL, grid, model, seeds=seeds, precision="float32")


@transaction.atomic
def add_finishers(study, count):
    """Until there are `count`. One on each list takes part, and the rest are their copies."""
    rng = random.Random(0)
    while study.participants.count() < study.lists:
        person = enrolment.enrol(study, texts.current_consent(study).pk, Arrival())
        progress.start_trials(person)
        for step in range(1, person.steps + 1):
            answering.submit(person.token, step, rng.choice(CHARACTERS), {})
    originals = list(study.participants.filter(slot__lt=study.lists).order_by("slot").values_list("pk", flat=True))
    for slot in range(study.participants.count(), count):
        original = originals[slot % study.lists]
        _copy(Participant, f"id = {original}", slot=slot, number=slot + 1, token=f"'copy-{study.pk}-{slot}'")
        for model in (Trial, Earning):
            _copy(model, f"participant_id = {original}", participant_id="(SELECT MAX(id) FROM humanstudy_participant)")


def _copy(model, where, **changes):
    columns = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(str(changes.get(column, f'"{column}"')) for column in columns)
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} WHERE {where}")
