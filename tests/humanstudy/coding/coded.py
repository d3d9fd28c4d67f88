"""A small 2 × 2 study of whole continuations, and ways to answer and code it. The sentences are model-written."""

from django.test import Client

from humanstudy import access
from humanstudy.coding import coders, collecting, final
from humanstudy.models import Participant, Trial
from humanstudy.studies import create_study
from iwproject.actions import SHELL
from stimuli.models import Prompt
from tests.analysis.test_own_items import own_set
from tests.workbench.team import researcher

VERBS = {"amazed": "stimulus", "annoyed": "stimulus", "admired": "experiencer", "feared": "experiencer"}
LINKS = {"because": "explanation", "so": "consequence"}
CATEGORIES = ["subject", "object", "other"]
# The numbers of the first item's two versions, of the second item's first, and of the filler.
BECAUSE, SO, ANNOYED, FILLER = 1, 2, 3, 9


def new_study(**settings):
    rows = [
        [label, verb_class, relation, f"Nora {verb} Tom {link}", ""]
        for label, (verb, verb_class) in enumerate(VERBS.items(), 1)
        for link, relation in LINKS.items()
    ]
    rows.append(["f1", "", "", "After dinner the twins", "filler"])
    stimuli = own_set(["item", "verb_class", "relation", "text", "kind"], rows, factor=["verb_class", "relation"])
    return create_study(SHELL, "Implicit causality", stimuli, **{"categories": CATEGORIES} | settings)


def give(study, *answers, **fields):
    """One more included person, who gave these answers, each an item's number and a text."""
    number = study.participants.count() + 1
    person = study.participants.create(
        number=number, origin=Participant.Origin.IMPORTED, progress="finished", answered=len(answers), **fields
    )
    prompts = {prompt.item.number: prompt for prompt in Prompt.objects.filter(item__stimuli=study.stimuli)}
    Trial.objects.bulk_create(
        Trial(
            participant=person,
            step=step,
            position=step,
            prompt=prompts[item],
            answer=text,
            kind=Trial.Kind.FILLER if item == FILLER else Trial.Kind.MAIN,
        )
        for step, (item, text) in enumerate(answers, 1)
    )
    return person


def member(study, name, role="coder"):
    """A signed-in account with this role."""
    client = Client()
    client.user = researcher(name)
    access.grant(SHELL, study, client.user, role)
    client.force_login(client.user)
    return client


def key_of(study, item, text):
    collecting.collect(study)
    return study.distinct_answers.get(item__number=item, text=text).key


def code(study, client, item, text, category):
    coders.decide(client.user, study, key_of(study, item, text), category)


def category_of(study, item, text):
    study.refresh_from_db()
    return final.Categories(study).of(item, text)


def starts(category, *words, **where):
    return {"category": category, "match": "starts", "words": list(words), "where": where}
