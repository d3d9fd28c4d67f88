import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.boundaries.sentence import Sentence
from stimuli.languages import LANGUAGES


def written(text, language):
    return [str(word) for word in LANGUAGES[language].segment(text)]


def sentence_ends(text, language):
    words = LANGUAGES[language].segment(text)
    markers = [(word.text, Sentence(LANGUAGES[language]).marker(words, index)) for index, word in enumerate(words)]
    return [text + marker for text, marker in markers if marker]


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("He said – quietly – “no.”", "en", ["He", "said –", "quietly –", "“no.”"]),
        ('A ( small ) " test " .', "en", ["A", "( small )", '" test " .']),
        ("他说：“你好！”（笑）", "zh", ["他", "说：", "“你好！”", "（笑）"]),
        ('他说"你好"就走', "zh", ["他", "说", '"你好"', "就", "走"]),
        ("读《呐喊》……然后 睡觉", "zh", ["读", "《呐喊》……", "然后", "睡觉"]),
    ],
)
def test_punctuation_travels_with_a_word(text, language, words):
    assert written(text, language) == words


@pytest.mark.parametrize("word", ["don't", "don’t", "well-known", "3.5", "Ántonia"])
def test_a_mark_inside_a_word_is_no_punctuation(word):
    assert LANGUAGES["en"].segment(word)[0].is_plain


@pytest.mark.parametrize("word", ["yes—no", "1,000", "U.S", "and/or", "end.", "“start", "50%"])
def test_other_marks_are(word):
    assert not LANGUAGES["en"].segment(word)[0].is_plain


@given(st.text('ab好人1 \n.,!“”"（）—。', max_size=40), st.sampled_from(["en", "zh"]))
def test_segmenting_loses_nothing_between_words_and_makes_no_word_of_marks(text, language):
    text += " end"
    words = LANGUAGES[language].segment(text)
    assert "".join("".join(map(str, words)).split()) == "".join(text.split())
    assert all(word.text[0].isalnum() and word.text[-1].isalnum() for word in words)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("Mr. Smith met Dr. Jones. They left.", ["Jones.", "left."]),
        ("MR. SMITH and Mrs. Day came. Fine.", ["came.", "Fine."]),
        ("The U.S. Senate met. It rose.", ["met.", "rose."]),
        ("J. R. R. Tolkien had a Ph.D. Nobody knew.", ["knew."]),
        ("It grew 3.5 times. It cost 2.50. Then it fell.", ["times.", "2.50.", "fell."]),
        ("See Fig. 3 and No. 5, e.g. Paris. Done.", ["Paris.", "Done."]),
        ("“Stop!” she said. “Why?” He left.", ["said.", "Why?”", "left."]),
        ("It was late (very late.) We slept (at last). Good.", ["late.)", "last.", "Good."]),
        ("Well... Maybe. So . . . Yes… No?! Fine.", ["Maybe.", "No?!", "Fine."]),
        ("It was John's. It was the 1990s. He won't. Fine.", ["John's.", "1990s.", "won't.", "Fine."]),
        ("He met Mr.\nSmith today.", ["today."]),
        ("Early life\nHe was born.", ["born."]),
    ],
)
def test_english_sentences(text, ends):
    assert sentence_ends(text, "en") == ends


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("他说：“好。”我们走！真的？", ["好。”", "走！", "真的？"]),
        ("好!真的?走。", ["好!", "真的?", "走。"]),
        ("长3.5米。约翰.史密斯来了。", ["米。", "了。"]),
        ("他来了.我们走.", ["了.", "走."]),
        ("他想……然后走了……。好；行，对。", ["了。", "对。"]),
        ("读《怎么办？》一书。", ["一书。"]),
        ("他来了（真的。）「走！」", ["真的。）", "走！」"]),
    ],
)
def test_chinese_sentences(text, ends):
    assert sentence_ends(text, "zh") == ends
