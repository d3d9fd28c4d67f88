import re
from itertools import accumulate

import polib
import pytest

from humanstudy import studies
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from stimuli.boundaries.sentence import Sentence
from stimuli.corpora import storage
from stimuli.languages import LANGUAGES
from stimuli.models import Corpus, StimulusSet
from tests import servers, texts
from tests.dashboard import command
from tests.humanstudy.people import agree


@pytest.mark.parametrize("code", ["de", "es"])
def test_sentence_boundaries_are_those_of_a_treebank(code):
    language, sentences = LANGUAGES[code], texts.shared(f"data/sentences/{code}.txt").read_text("utf-8").splitlines()
    true = set(accumulate(len(language.segment(sentence)) for sentence in sentences))
    words = language.segment(" ".join(sentences))
    found = {index + 1 for index in range(len(words)) if Sentence(language).marker(words, index)}
    print(code, len(found), len(found - true))
    assert len(found) > 850
    assert len(found & true) / len(found) >= 0.995


@pytest.mark.parametrize(
    ("code", "answer", "unit"),
    [
        ("de", "Straße, die", "straße"),
        ("es", "¿Qué pasa?", "qué"),
        ("ru", "Дом", "дом"),
        ("ru", "house", None),
        ("en", "don´t go", "don't"),
    ],
)
def test_units(code, answer, unit):
    assert LANGUAGES[code].first_word(answer) == unit


@pytest.mark.parametrize("code", ["de", "es"])
def test_participants_pages_lack_no_sentence_and_no_placeholder(code):
    def placeholders(locale):
        entries = polib.mofile(servers.ROOT / f"humanstudy/locale/{locale}/LC_MESSAGES/django.mo")
        return {e.msgid: sorted(re.findall(r"%\(?\w*", e.msgstr)) for e in entries if "Chinese" not in e.msgid}

    assert placeholders(code) == placeholders("zh_Hans")


def test_a_german_corpus_makes_a_german_study_and_is_noticed_as_english(db, client, tmp_path):
    lines = texts.shared("data/corpora/de.jsonl").read_text("utf-8").splitlines()[:40]
    (path := tmp_path / "de.jsonl").write_text("\n".join(lines), "utf-8")
    for code in ("de", "en", "nl"):
        command("import_corpus", code, path, "--language", code)
        assert ("look like German" in storage.language_warning(Corpus.named(code))) == (code != "de")
        command("make_stimuli", code, "--corpus", code, "--preset=human", "--items=10")
    studies.open_study(SHELL, study := studies.create_study(SHELL, "study", StimulusSet.named("de")))
    assert "1 bis 6 Wörter" in client.get(agree(client, study.entry_path).path).text
    with pytest.raises(Refusal, match="no tagger for German"):
        command("make_stimuli", "swapped", "--corpus=de", "--preset=exp2-meaningless")
