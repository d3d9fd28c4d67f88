from collections import Counter
from dataclasses import replace
from functools import cache

import pytest
import regex

from iwproject.errors import Refusal
from stimuli import reading
from stimuli.languages import LANGUAGES
from stimuli.science.articles import Article, Filters, select
from stimuli.science.design import PRESETS, Design, parse_lengths
from stimuli.science.drawing import draw
from stimuli.science.items import Search
from tests import texts

SMALL = Design(distances=(2,), windows=(1, 2, 3), span=4)


def targets(text, language="en", **changes):
    words, design = LANGUAGES[language].segment(text), replace(SMALL, **changes)
    return [
        words[onset + d].text
        for d, onsets in Search(words, LANGUAGES[language], design).onsets().items()
        for onset in onsets
    ]


@cache
def real(language):
    articles = reading.read(texts.shared(f"data/corpora/{language}.jsonl"))
    return select(articles, language, Filters())[0][:150]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("We came home. The dog barked loudly.", ["barked"]),
        ("We came home. The dog barked.", ["barked"]),
        ("Home. The dog barked.", []),
        ("We came home. Yes, dogs bark.", []),
        ("We came home. The dog, Rex, barked.", []),
        ("We came home. “The dog barked.”", []),
        ("We came home. The dog “barked” twice.", []),
        ("We came home. In year 1999 it barked.", []),
        ("We came home. A well-known dog barked.", ["dog"]),
        ("We came home.\nThe early years\nThe dog barked.", []),
        ("We came home.\nThe dog barked.", ["barked"]),
        ("We came home to Mr. Big Dog today.", []),
    ],
)
def test_the_rules_of_an_item(text, found):
    assert targets(text) == found


def test_a_span_can_be_made_to_start_at_a_sentence():
    text = "We came home. The dog barked. It ran. The cat hid."
    assert targets(text) == ["barked", "hid"]
    assert targets(text, start_at_sentence=True) == ["hid"]


def test_a_comma_is_a_boundary_before_a_conjunction_which_is_word_one():
    text = "We came home, and it barked, so we left, but cats stayed."
    assert targets(text, boundary="comma") == ["barked", "stayed"]
    assert targets(text, boundary="comma", conjunctions=("so",)) == ["left"]
    assert targets("我们今天回家，但是他们没有回家。", "zh", boundary="comma") == ["没有"]


def test_items_are_even_over_domains_as_far_as_they_allow():
    articles = [a for n, a in enumerate(texts.made_up("en", 45)) if a.domain != "news" or n < 6]
    items = draw(articles, "en", Design(distances=(3,), items=20)).items
    assert Counter(item.domain for item in items) == {"wiki": 9, "books": 9, "news": 2}
    assert len({item.article for item in items}) == 20


def test_a_smaller_set_is_part_of_a_larger_and_another_seed_draws_others():
    articles = texts.made_up("en", 30)

    def keys(**changes):
        return [item.span.key for item in draw(articles, "en", Design(distances=(3,), **changes)).items]

    assert keys(items=5) == keys(items=12)[:5]
    assert keys(items=5) != keys(items=5, seed=1)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_real_items_are_stretches_of_their_articles(language):
    articles = {article.digest: article for article in real(language)}
    items = draw(articles.values(), language, Design(items=20)).items
    assert len(items) > 250
    for item in items:
        span = item.span
        assert len(span.words) == 100
        assert "".join((span.text + item.target).split()) in "".join(articles[item.article].text.split())
        assert regex.fullmatch(r"[.!?。！？]+\W*\w[\w '’.‐‑-]*", span.window(span.distance))


def variant(language, **changes):
    design = Design(distances=(10,), items=25)
    plain = {item.span.key: item.span for item in draw(real(language), language, design).items}
    return [
        (plain[item.span.key], item.span) for item in draw(real(language), language, replace(design, **changes)).items
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_marker_removes_that_one_marker_from_the_same_items(language):
    pairs = variant(language, manipulation="no-marker")
    assert len(pairs) == 25
    for plain, changed in pairs:
        assert changed.words[-11] + plain.marker == plain.words[-11]
        assert changed.words[:-11] + changed.words[-10:] == plain.words[:-11] + plain.words[-10:]
        assert changed.window(10)[0].isalnum()


def test_no_cue_lowers_the_first_word_and_leaves_out_names():
    starts = ["The", "Researchers", "I", "I’m", "London", "NASA", "French"]
    articles = [Article(f"We met French researchers at NASA in London. {start} saw it happen.") for start in starts]
    items = draw(articles, "en", replace(SMALL, manipulation="no-cue")).items
    assert sorted(item.span.text for item in items) == ["in London researchers saw", "in London the saw"]


def test_no_cue_still_fills_a_study_and_needs_capitals():
    design = replace(PRESETS["human"], manipulation="no-cue")
    assert len(draw(real("en"), "en", design).items) == 50
    with pytest.raises(Refusal, match="Chinese has no capitals"):
        draw([], "zh", design)


def test_meaningless_english_keeps_auxiliaries_punctuation_and_inflection():
    swapped = same_tag = 0
    for plain, changed in variant("en", manipulation="meaningless"):
        for a, b, tag, new in zip(
            plain.words, changed.words, *LANGUAGES["en"].tags([plain.words, changed.words]), strict=True
        ):
            assert regex.findall(r"^\W+|\W+$", a) == regex.findall(r"^\W+|\W+$", b)
            if a != b:
                assert tag[:2] in ("NN", "NP", "VV")
                swapped, same_tag = swapped + 1, same_tag + (tag == new)
    assert swapped > 25 * 30
    assert same_tag / swapped > 0.85


def test_meaningless_chinese_keeps_function_words():
    pairs = [pair for a, b in variant("zh", manipulation="meaningless") for pair in zip(a.words, b.words, strict=True)]
    assert all(a == b for a, b in pairs if a in ("的", "了", "是", "有", "在", "可以", "会", "我们"))
    assert 0.3 < sum(a != b for a, b in pairs) / len(pairs) < 0.6


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Home. | The dog barked.", "needs 2 words before its | and 3 after it"),
        ("We came home. | The dog", "needs 2 words before its | and 3 after it"),
        ("We came home. The dog barked.", "exactly one |"),
    ],
)
def test_a_marked_text_needs_its_mark_and_enough_words(text, complaint):
    with pytest.raises(Refusal, match=f"Row 1.*{regex.escape(complaint)}"):
        draw(select([Article(text, "Row 1")], "en", Filters(marked=True))[0], "en", SMALL)


def test_own_items_stand_at_their_mark():
    articles, _ = select(
        [Article("We came home. The dog barked.|The cat hid. It was dark.")], "en", Filters(marked=True)
    )
    assert [(i.span.text, i.target) for i in draw(articles, "en", SMALL).items] == [("dog barked. The cat", "hid")]


def test_a_mark_is_trusted_anywhere_and_what_follows_it_is_no_random_word():
    drawn = draw(select([Article("We came home; | the dog, barked")], "en", Filters(marked=True))[0], "en", SMALL)
    assert (drawn.items[0].span.window(2), drawn.pool) == ("; the dog,", ["We", "came", "home;"])


@pytest.mark.parametrize("text", ["8-10", "8 – 10", "8..10", "8, 9,10", "８，９、１０", "8 9 10"])
def test_lengths_as_people_type_them(text):
    assert parse_lengths(text) == (8, 9, 10)


@pytest.mark.parametrize("changes", [{"windows": (100,)}, {"distances": ()}, {"items": 0}, {"conditions": ("normal",)}])
def test_an_impossible_design_is_refused(changes):
    with pytest.raises(Refusal):
        Design(**changes)
