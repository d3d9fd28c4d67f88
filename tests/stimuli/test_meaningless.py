import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.languages import LANGUAGES
from stimuli.manipulations.meaningless import Lexicon, Meaningless, slots
from stimuli.science.spans import Span
from stimuli.science.words import parts


def cut(text, language):
    return tuple(str(word) for word in LANGUAGES[language].segment(text))


def frames(text, language):
    words = cut(text, language)
    return {slot.stem: slot.frame for slot in slots(words, LANGUAGES[language].tags([words])[0], LANGUAGES[language])}


def lexicon(text, language, digests="abc"):
    known = Meaningless(LANGUAGES[language])
    for digest in digests:
        known.learn(digest, known.language.segment(text[digest] if isinstance(text, dict) else text))
    return known


def swaps(known, text):
    span = Span("key", known.language.name, cut(text, known.language.name), 1, "")
    words = Lexicon([written for _, written in sorted(known.sample)], known.language)
    return [next(words.swapped([span], seed)).words for seed in range(40)]


@pytest.mark.parametrize(
    ("text", "word", "frame"),
    [
        ("They opened the door.", "opened", ("VVD", "object", "")),
        ("She insisted upon her rights.", "insisted", ("VVD", "none", "upon")),
        ("Her mother said he was hurt.", "said", ("VVD", "clause", "")),
        ("He tried to sleep.", "tried", ("VVD", "infinitive", "")),
        ("She quickly became very angry.", "became", ("VVD", "linking", "")),
        ("We picked the old letters up.", "picked", ("VVD", "object_particle", "up")),
        ("It was written by a friend.", "written", ("VVN", "passive none", "by")),
        ("She had never written.", "written", ("VVN", "none", "")),
        ("It does not typically run in a family.", "run", ("VVI", "none", "in")),
        ("“I know,” sobbed the boy.", "sobbed", ("VVD", "speech")),
        ("The boy shouted: “I know.”", "shouted", ("VVD", "speech")),
        ("He bought a small house.", "house", ("NN1", "counted")),
        ("They live on bread.", "bread", ("NN1", "bare")),
        ("Many people came.", "people", ("NN2",)),
    ],
)
def test_a_frame_holds_what_a_stand_in_must_share(text, word, frame):
    assert frames(text, "en")[word] == frame


def test_a_chinese_word_is_tagged_by_its_use():
    assert frames("病毒会影响孕妇。", "zh")["影响"] == ("v", "2 object", "")
    assert frames("这是病毒的影响。", "zh")["影响"] == ("vn", "2")
    # jieba's dictionary calls this verb a noun.
    assert frames("我们已经联系了医生。", "zh")["联系"] == ("v", "2 object", "了")
    assert frames("医生说：“好。”", "zh")["说"] == ("v", "speech")


def test_chinese_dates_numbers_auxiliaries_and_idioms_stay():
    assert set(frames("2007年9月1日，一个学生可以迫不及待地吃饭了。", "zh")) == {"学生", "吃饭"}


@given(st.lists(st.text("我们影响了病毒的𠮷a1，。“”《》 ", max_size=20), max_size=6))
def test_chinese_tags_do_not_depend_on_the_other_texts(given_texts):
    written = [cut(text, "zh") for text in given_texts]
    together = LANGUAGES["zh"].tags(written)
    assert list(map(len, together)) == list(map(len, written))
    assert together == [LANGUAGES["zh"].tags([own])[0] for own in written]


def test_a_verb_gives_way_to_one_with_the_same_complement():
    infinitive, direct = {"tried", "wanted", "decided", "refused"}, {"opened", "painted", "cleaned", "carried"}
    text = [f"They {verb} to sleep." for verb in infinitive] + [f"They {verb} the box." for verb in direct]
    known = lexicon(" ".join(text), "en")
    assert {words[1] for words in swaps(known, "She hoped to leave.")} == infinitive
    assert {words[1] for words in swaps(known, "She opened the letter.")} == direct - {"opened"}


def test_a_and_an_stay_right():
    nouns = "an apple, an egg, an idea, an hour, an owl, a pear, a dog, a university, a cat, a horse"
    known = lexicon(" ".join(f"They saw {noun}." for noun in nouns.split(", ")), "en")
    assert {words[3] for words in swaps(known, "We have an uncle.")} == {"apple.", "egg.", "idea.", "owl."}
    assert {words[3] for words in swaps(known, "We have a friend.")} == {"pear.", "dog.", "cat.", "horse."}


@pytest.mark.parametrize(("language", "text"), [("en", "“The Dog’s bone,” we said."), ("zh", "“老师”看见了学生。")])
def test_a_corpus_without_stand_ins_leaves_the_text_whole(language, text):
    assert {LANGUAGES[language].joiner.join(words) for words in swaps(lexicon("1 2 3", language), text)} == {text}


def test_the_sample_does_not_depend_on_the_corpus_order(monkeypatch):
    monkeypatch.setattr("stimuli.manipulations.meaningless.SAMPLE_ARTICLES", 2)
    nouns = {"a": "dogs cats", "b": "birds horses", "c": "trees rivers", "d": "books letters"}
    articles = {digest: "We saw the {} and the {}.".format(*pair.split()) for digest, pair in nouns.items()}
    for order in ("abcd", "dcba", "cadb"):
        given_nouns = {parts(words[1])[1] for words in swaps(lexicon(articles, "en", order), "The houses are old.")}
        assert given_nouns == {"trees", "rivers", "books", "letters"}
