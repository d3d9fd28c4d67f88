import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from humanstudy.studies import create_study
from iwproject.errors import Refusal
from stimuli import sets
from stimuli.models import Article, Corpus, Prompt, StimulusSet
from tests import texts
from tests.dashboard import command, follow_job


def test_the_human_preset_freezes_300_prompts_and_a_shortfall_is_told(db, tmp_path):
    path = texts.write_jsonl(tmp_path / "a.jsonl", texts.made_up("zh", 52) + texts.made_up("en", 2))
    assert "Kept 52 articles. Dropped: 2 with letters of another script." in command(
        "import_corpus", "c", path, "--language=zh"
    )
    assert "Froze 300 prompts" in command("make_stimuli", "s", "--corpus=c", "--preset=human")
    assert Prompt.objects.filter(window=None, condition="normal").count() == 50
    told = command("make_stimuli", "more", "--corpus=c", "--preset=human", "--items=60")
    assert "Fewer than the 60 items asked for: 52 (d = 10)" in told
    assert "filters dropped 2 articles" in told


def test_the_order_of_articles_changes_nothing(db, tmp_path):
    for name, step in (("a", 1), ("b", -1)):
        path = texts.write_jsonl(tmp_path / "a.jsonl", texts.made_up("en", 12)[::step])
        command("import_corpus", name, path, "--language=en")
        command("make_stimuli", name, f"--corpus={name}", "--preset=exp1", "--items=3")
    assert StimulusSet.named("a").digest == StimulusSet.named("b").digest


def test_a_failed_import_leaves_nothing(db, tmp_path):
    path = texts.write_jsonl(tmp_path / "a.jsonl", texts.made_up("en", 3))
    with pytest.raises(Refusal, match="3 with letters of another script"):
        command("import_corpus", "c", path, "--language=zh")
    path.write_text(path.read_text() + "{broken")
    with pytest.raises(Refusal, match="line 4"):
        command("import_corpus", "c", path, "--language=en")
    assert (Corpus.objects.count(), Article.objects.count()) == (0, 0)


def test_striking_out_replaces_those_items_only_until_the_set_is_used(new_stimuli):
    stimuli = new_stimuli("en", items=10)
    before = dict(stimuli.items.values_list("number", "key"))
    sets.strike(stimuli, [2, 7])
    after = dict(stimuli.items.values_list("number", "key"))
    assert [number for number in range(1, 11) if before[number] != after[number]] == [2, 7]
    assert len({*before.values(), *after.values()}) == 12
    assert Prompt.objects.count() == 60

    create_study("study", stimuli)
    with pytest.raises(Refusal, match="frozen"):
        sets.strike(stimuli, [1])


def test_striking_out_keeps_the_other_items_words_as_they_were_stored(new_stimuli):
    stimuli = new_stimuli("en", items=10, manipulation="meaningless")
    words = ["Unicorns", *stimuli.items.get(number=1).words[1:]]
    stimuli.items.filter(number=1).update(words=words)
    sets.strike(stimuli, [2])
    assert stimuli.items.get(number=1).words == words
    assert Prompt.objects.get(item__number=1, window=None).text == " ".join(words)


def test_from_upload_to_highlighted_prompts_in_the_dashboard(admin_client):
    rows = "".join(f"<b>{a.title};{a.text}\r\n" for a in texts.made_up("en", 12))
    upload = SimpleUploadedFile("My stories.csv", f"Title;Story\r\n{rows}".encode("utf-16"))
    preview = follow_job(admin_client, reverse("admin:stimuli_corpus_add"), {"files": upload, "language": "en"})
    assert "has no column named text" in preview.text
    preview = follow_job(admin_client, preview.wsgi_request.path, {"column": "story"})
    assert "&lt;b&gt;Text" in preview.text
    assert "keep 12 of 12 articles" in preview.text
    page = follow_job(admin_client, preview.wsgi_request.path, {"name": "stories", "language": "en", "min_length": 300})
    assert "12 articles kept" in page.text

    form = {"name": "set", "corpus": Corpus.named("stories").pk, "preset": "human", "items": 10}
    refused = admin_client.post(reverse("admin:stimuli_stimulusset_add"), form | {"windows": "99-100"})
    assert "one less than the span" in refused.text
    assert 'value="99-100"' in refused.text
    page = follow_job(admin_client, reverse("admin:stimuli_stimulusset_add"), form)
    assert page.text.count("<mark>") == 10

    stimuli = StimulusSet.named("set")
    words = stimuli.items.get(number=3).words
    page = admin_client.get(reverse("admin:stimuli_item", args=[stimuli.pk, 3]))
    assert f"<mark>{' '.join(words[-8:])}</mark>" in page.text
    assert f"<mark>. {' '.join(words[-10:])}</mark>" in page.text
    assert admin_client.get(stimuli.get_absolute_url(), {"q": " ".join(words[20:30]).upper()}).text.count("<mark>") == 1


def test_only_what_nothing_rests_on_can_be_deleted(admin_client, new_stimuli):
    used, unused = new_stimuli(items=10), new_stimuli(items=10)
    create_study("study", used)
    for stimuli in (used, unused):
        admin_client.post(reverse("admin:stimuli_stimulusset_delete", args=[stimuli.pk]))
        admin_client.post(reverse("admin:stimuli_corpus_delete", args=[stimuli.corpus_id]))
    assert (list(StimulusSet.objects.all()), list(Corpus.objects.all())) == ([used], [used.corpus])
