"""A study in a language that iwlab has no pages for."""

import io
import re

import pytest
from django.utils.html import strip_tags

from humanstudy import studies
from humanstudy.admin.tabs import url
from humanstudy.wording import texts, translating
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from stimuli.corpora.storage import create_corpus
from stimuli.items.sets import make_stimuli
from stimuli.science.articles import Filters
from tests.humanstudy.people import agree, work
from tests.texts import made_up
from workbench import design_files


@pytest.fixture
def dutch(db):
    corpus = create_corpus(SHELL, "nl", made_up("en", 13), "nl", Filters())
    return studies.create_study(SHELL, "nl", make_stimuli(SHELL, "nl", corpus, "human", items=10), practice=1, checks=1)


def shouted(sentence):
    """Any small letter on a page is then one that was not translated."""
    return re.sub(r"%(?:\(\w+\))?[sd]|.", lambda part: part[0].upper() if len(part[0]) == 1 else part[0], sentence)


def test_it_opens_only_once_all_is_translated_and_then_shows_no_english(dutch, admin_client, client):
    with pytest.raises(Refusal, match="still in English"):
        studies.open_study(SHELL, dutch)
    studies.change_study(SHELL, dutch, **dict.fromkeys(texts.TEXTS, "TEKST {length} {payment} {contact}"))
    first, *others = translating.sentences(dutch)
    admin_client.post(url(dutch, "translation"), {studies.digest(one): shouted(one) for one in others})
    with pytest.raises(Refusal, match="still to be translated, under Translation: 1"):
        studies.open_study(SHELL, dutch)
    # From a page that was shown before the rest was saved.
    admin_client.post(url(dutch, "translation"), {studies.digest(first): shouted(first)})
    studies.change_study(SHELL, dutch, title="TITEL")
    studies.open_study(SHELL, dutch)

    pages = [client.get(dutch.entry_path), client.get((person := agree(client, dutch.entry_path)).path)]
    pages += [client.post(person.path, {"page": "instructions"}, follow=True), client.get(f"{person.path}withdraw/")]
    refused = client.post(f"{person.path}answer/", {"step": 1, "answer": "a " * 9}, "application/json")
    assert refused.json()["error"] == "THAT IS TOO LONG. PLEASE TYPE 1 TO 6 WORDS."
    pages += [client.get(work(person).path)]
    for page in pages:
        assert re.findall("[a-z]+", strip_tags(re.sub(r"<code.*?</code>|&#?\w+;", "", page.text))) == []
    assert design_files.load(SHELL, io.BytesIO(design_files.save(SHELL, dutch))).translations == dutch.translations
    with pytest.raises(Refusal, match="still to be translated"):
        studies.translate(SHELL, dutch, {first: ""})


@pytest.mark.parametrize(
    "wrong", [{"Begin": "<b>"}, {"Begin": "100%"}, {"Please type %s.": "Typ"}, {"Other": "x"}, {"Begin": 3}, ["Begin"]]
)
def test_a_translation_can_break_no_page(dutch, wrong):
    with pytest.raises(Refusal):
        studies.change_study(SHELL, dutch, translations=wrong)
