"""The Coding tab, the coder's page and the API."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from humanstudy import access, jobs
from humanstudy.admin.tabs import url
from humanstudy.coding import categories, coders
from humanstudy.models import Decision
from humanstudy.participation import progress
from iwproject.actions import SHELL
from tests.dashboard import do_jobs, follow_job
from tests.humanstudy.coding.coded import (
    ANNOYED,
    BECAUSE,
    SO,
    category_of,
    code,
    give,
    key_of,
    member,
    new_study,
    starts,
)
from tests.workbench.team import api_for


@pytest.fixture
def study(db, settings, tmp_path):
    settings.UPLOADS_DIR = tmp_path
    study = new_study()
    give(study, (BECAUSE, "She sang."), (ANNOYED, "his <b>dog</b> left"))
    give(study, (SO, "it rained"))
    return study


def shown(response):
    return re.search("<mark>(.*?)</mark>", response.text)[1]


def link(response, key):
    return re.search(f'href="([^"]*)" data-key="{key}"', response.text)[1]


def choose(client, response, category):
    return client.post(response.request["PATH_INFO"], {"category": category}, follow=True)


def test_a_coder_can_skip_go_back_change_and_take_back(study):
    ann = member(study, "ann")
    skipped = ann.get(url(study, "code"), follow=True)
    second = ann.get(link(skipped, "ArrowRight"))
    third = choose(ann, second, "subject")
    again = choose(ann, third, "object")
    assert shown(again) == shown(skipped)
    assert {shown(page) for page in (skipped, second, third)} == {
        "she sang",
        "it rained",
        "his &lt;b&gt;dog&lt;/b&gt; left",
    }
    back = ann.get(link(ann.get(link(again, "ArrowLeft")), "ArrowLeft"))
    assert (shown(back), back.context["chosen"]) == (shown(second), "subject")
    assert shown(ann.get(link(back, "ArrowRight"))) == shown(third)
    assert shown(choose(ann, back, "other")) == shown(skipped)
    end = choose(ann, again, "other")
    assert "3 of 3 answers coded" in end.text
    assert "No answer is waiting" in end.text
    assert "2 of 3 answers coded" in choose(ann, third, "").text
    assert list(Decision.objects.values_list("category", "way")) == [("other", "blind")] * 2


def test_a_coders_page_shows_nothing_but_the_sentence_and_the_answer(study):
    ann = member(study, "ann")
    address = url(study, "code_answer", key_of(study, BECAUSE, "she sang"))

    def page():
        return re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", ann.get(address).text)

    before = page()
    assert "Nora amazed Tom because <mark>she sang</mark>" in before
    for secret in ("explanation", "stimulus", "verb_class", study.name, study.key):
        assert secret not in before + ann.get("/admin/").text
    code(study, member(study, "ben"), BECAUSE, "she sang", "object")
    give(study, (BECAUSE, "SHE SANG"))
    coders.resolve(SHELL, study, {key_of(study, BECAUSE, "she sang"): "other"})
    assert page() == before


def test_a_stale_coding_page_saves_nothing_wrong(study):
    ann = member(study, "ann")
    address = url(study, "code_answer", key_of(study, SO, "it rained"))
    categories.rename(SHELL, study, "other", "neither")
    refused = ann.post(address, {"category": "other"}, headers={"Referer": address}, follow=True)
    assert (shown(refused), "There is no category “other”" in refused.text) == ("it rained", True)
    progress.withdraw(study.participants.get(number=2))
    assert "no longer needs coding" in ann.post(address, {"category": "neither"}, follow=True).text
    assert not Decision.objects.exists()


def test_a_large_study_is_collected_by_a_job(study, monkeypatch):
    monkeypatch.setattr(jobs, "COLLECTED_AT_ONCE", 2)
    ann = member(study, "ann")
    assert "being brought up to date" in ann.get(url(study, "code")).text
    do_jobs()
    assert "0 of 3 answers coded" in ann.get(url(study, "code"), follow=True).text


def test_rules_show_what_they_catch_and_a_stale_page_changes_no_other_rule(study):
    owner = member(study, "olga", "owner")
    rule = {"match": "starts", "category": "subject", "words": "she, Nora\nher", "where": '{"relation": "explanation"}'}
    owner.post(url(study, "coding_rule"), rule)
    refused = owner.post(url(study, "coding_rule"), rule | {"words": "it; ???"})
    assert "it; ???</textarea>" in refused.text
    tab = owner.post(url(study, "coding_rule"), rule | {"words": "it", "where": ""}, follow=True)
    first = tab.context["rules"][0]
    assert (first["words"], first["caught"], tab.context["progress"].uncoded) == (
        ["she", "Nora", "her"],
        (1, 1, 0),
        (1, 1, 0),
    )
    assert shown(owner.get(url(study, "coding_review"), {"rule": 2})) == "it rained"
    for _tab in range(2):
        last = owner.post(url(study, "coding_rule"), {"remove": first["key"]}, follow=True)
    assert "Somebody has changed or removed this rule" in last.text
    study.refresh_from_db()
    assert study.coding_rules == [starts("subject", "it")]


def test_two_owners_settle_disagreements_without_overwriting_each_other(study):
    ann, ben, olga, otto = [member(study, *who) for who in (["ann"], ["ben"], ["olga", "owner"], ["otto", "owner"])]
    for coder, category in ((ann, "subject"), (ben, "other")):
        code(study, coder, BECAUSE, "she sang", category)
        code(study, coder, SO, "it rained", "other")
    address = url(study, "coding_review") + "?show=disputed"
    assert [row["answer"].text for row in olga.get(address).context["rows"]] == ["she sang"]
    key = key_of(study, BECAUSE, "she sang")
    olga.post(address, {f"seen-{key}": "", f"category-{key}": "subject"})
    late = otto.post(address, {f"seen-{key}": "", f"category-{key}": "other"}, follow=True)
    assert "settled or erased meanwhile: 1" in late.text
    assert category_of(study, BECAUSE, "she sang") == "subject"
    assert olga.get(url(study, "coding")).context["pairs"][0].agreement == (2, 1, 0)


def test_an_owner_who_codes_is_not_shown_the_others_choices_first(study):
    olga = member(study, "olga", "owner")
    access.grant(SHELL, study, olga.user, "coder")
    code(study, member(study, "ann"), SO, "it rained", "other")
    assert "it rained" not in olga.get(url(study, "coding_review")).text
    code(study, olga, SO, "it rained", "object")
    assert "ann: <b>other</b>" in olga.get(url(study, "coding_review")).text


def codes_file():
    return SimpleUploadedFile("codes.csv", b"item,answer,category\n1,she sang,subject\n1,it rained,other")


def test_codes_are_imported_and_discarded_by_clicking(study, tmp_path):
    owner = member(study, "olga", "owner")
    tab = follow_job(owner, url(study, "import_codes"), {"file": codes_file(), "coder": "Ann"})
    assert "Distinct answers that Ann coded in this file: 2." in tab.text
    assert tab.context["progress"].uncoded == (1, 1, 0)
    assert not list(tmp_path.iterdir())
    owner.post(url(study, "remove_category") + "?category=other", {"into": "to object"})
    assert category_of(study, SO, "it rained") == "object"
    owner.post(url(study, "change_coder"), {"coder": study.coders.get().pk, "discard": ""})
    assert (Decision.objects.count(), study.coders.count()) == (0, 0)


def test_coding_through_the_api(study):
    api = api_for(member(study, "olga", "owner").user)
    root = f"/api/studies/{study.pk}"
    rule = {"category": "object", "match": "starts", "words": ["his"]}
    assert api.patch(f"{root}/settings/", {"coding_rules": [rule]}).json()["coding_rules"] == [starts("object", "his")]
    for coder in ("Ann", "Ben"):
        api.post(f"{root}/codes/import/", {"file": codes_file(), "coder": coder}, format="multipart")
    do_jobs()
    api.post(f"{root}/categories/", {"name": "unclear"})
    api.post(f"{root}/categories/rename/", {"name": "subject", "to": "first"})
    assert api.post(f"{root}/categories/remove/", {"name": "other"}).status_code == 400
    resolutions = {key_of(study, SO, "it rained"): "unclear", "gone": "unclear"}
    assert api.post(f"{root}/codes/resolve/", {"categories": resolutions}).json() == {"unknown_keys": 1}
    listed = api.get(f"{root}/codes/").json()["results"]
    assert {row["answer"]: (row["status"], row["category"], len(row["decisions"])) for row in listed} == {
        "she sang": ("coded", "first", 2),
        "it rained": ("resolved", "unclear", 2),
        "his <b>dog</b> left": ("rule", "object", 0),
    }
    agreement = {"first": "Ann", "second": "Ben", "n": 2, "agreed": 2, "kappa": 1}
    assert api.get(f"{root}/codes/agreement/").json()["results"] == [agreement]
    ben = api.get(f"{root}/coders/").json()["results"][1]["id"]
    assert api.patch(f"{root}/coders/{ben}/", {"share": 101}).status_code == 400
    api.patch(f"{root}/coders/{ben}/", {"share": 20})
    assert study.coders.get(pk=ben).share == 20
