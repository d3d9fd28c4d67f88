"""Exact probabilities of given texts, against plain forward passes and brute force."""

import math
import re

import numpy as np
import pytest

from iwproject.errors import Refusal
from modelruns.science import chances
from modelruns.science.given_texts import GivenTexts
from modelruns.science.loading import load
from modelruns.science.targets import joint_surprisal
from stimuli.languages import LANGUAGES
from tests import tiny_models
from tests.modelruns.reference import Reference, from_hub

MODEL = "distilbert/distilgpt2"
VALID_START = r"""\s+["'(\[“‘]*($|\w)"""
TEXT = "The old farmer carried a"


class Plain(Reference):
    """One forward pass for every token, and a rule for the end of a word that is written apart from iwlab's."""

    def __init__(self, model):
        super().__init__(model)
        self.pieces = self.tokenizer.batch_decode([[row] for row in range(len(self.tokenizer))])
        goes_on = re.compile(r"[\w\ufffd]|['’.:·-]\w|[’-]$")
        self.ends = [row for row, piece in enumerate(self.pieces) if not goes_on.match(piece)]

    def tokens(self, prompt, text):
        before, whole = self.encode(prompt), self.encode(prompt + text)
        return math.prod(self.after(whole[:place])[whole[place]] for place in range(len(before), len(whole)))

    def end(self, text):
        return self.after(self.encode(text))[self.ends].sum()


@pytest.fixture(scope="module")
def plain():
    """A trained model, because a random one would mostly write bytes that are no text."""
    return Plain(from_hub(MODEL))


@pytest.fixture(scope="module")
def given():
    return GivenTexts(load(from_hub(MODEL), precision="float32"), LANGUAGES["en"])


@pytest.mark.parametrize("is_fast", [True, False])
def test_a_surprisal_covers_all_tokens_and_the_end(given, plain, is_fast, monkeypatch):
    monkeypatch.setattr(given.model, "is_fast", is_fast)
    asks = [(TEXT, ["the", "Zyx", "farmer carried"]), ("He stopped.", ["Then"]), (TEXT, ["farmer."]), (TEXT, [])]
    expected = [
        [plain.tokens(TEXT, f" {text}") * plain.end(f"{TEXT} {text}") / plain.end(TEXT) for text in asks[0][1]],
        [plain.tokens("He stopped.", " Then") * plain.end("He stopped. Then")],
        [plain.tokens(TEXT, " farmer.") / plain.end(TEXT)],
        [],
    ]
    for found, probabilities in zip(given.surprisals(asks), expected, strict=True):
        assert found == pytest.approx(-np.log(probabilities), abs=5e-3)


def test_passes_of_any_size_give_the_same(given, monkeypatch):
    words = f"{TEXT} heavy basket and the young teacher opened it".split()
    asks = [(" ".join(words[:place]), [words[place], "zyx"]) for place in range(1, len(words))]
    whole = np.array(list(given.surprisals(asks)))
    monkeypatch.setattr(chances, "MAX_PROBABILITIES", 9 * given.model.vocabulary.rows)
    monkeypatch.setattr(given.model, "limit", 12)
    assert np.array(list(given.surprisals(asks))) == pytest.approx(whole, abs=1e-4)


def test_the_words_of_a_passage_add_up_to_the_passage(given, plain):
    first, words = "The old farmer", ["carried", "a", "heavy", "basket"]
    asks = [(" ".join([first, *words[:place]]), [word]) for place, word in enumerate(words)]
    rest = "".join(f" {word}" for word in words)
    whole = plain.tokens(first, rest) * plain.end(first + rest) / plain.end(first)
    assert np.sum(list(given.surprisals(asks))) == pytest.approx(-math.log(whole), abs=5e-3)


def test_a_long_prompt_is_refused_unless_the_context_slides_by_halves(given, monkeypatch):
    prompt = " ".join([TEXT] * 6)
    tokens = given.model.encode([prompt])[0]
    context = len(tokens) - 2
    visible = given.model.vocabulary.tokenizer.decode(tokens[context // 2 :])
    expected = next(given.surprisals([(visible, ["the"])]))
    monkeypatch.setattr(given.model, "context", context)
    with pytest.raises(Refusal, match="reads at most"):
        next(given.surprisals([(prompt, ["the"])]))
    assert next(given.surprisals([(prompt, ["the"])], slides=True)) == pytest.approx(expected, abs=1e-5)


def test_a_share_sums_capitals_and_leaves_out_what_nobody_may_answer(given, plain):
    starts = [row for row, piece in enumerate(plain.pieces) if re.match(VALID_START, piece)]
    valid = plain.after(plain.encode(TEXT))[starts].sum()
    forms = {"the": ["the", "The", "THE"], "farmer": ["farmer", "Farmer"]}
    expected = [
        sum(plain.tokens(TEXT, f" {f}") * plain.end(f"{TEXT} {f}") for f in own) / valid for own in forms.values()
    ]
    assert next(given.shares([(TEXT, list(forms))])) == pytest.approx(expected, rel=0.02)


def test_a_first_letter_has_the_share_of_all_words_that_start_with_it(given, plain):
    after, after_space = (plain.after(plain.encode(text)) for text in (TEXT, f"{TEXT} "))

    def mass(distribution, pattern):
        return distribution[[row for row, piece in enumerate(plain.pieces) if re.match(pattern, piece)]].sum()

    expected = (mass(after, " [tT]") + mass(after, r" \Z") * mass(after_space, "[tT]")) / mass(after, VALID_START)
    assert next(given.shares([(TEXT, ["t"])], whole_words=False)) == pytest.approx([expected], rel=0.02)


def test_no_space_is_forced_after_an_elided_article_and_other_scripts_end_too(given, plain):
    loaded = given.model
    prompt = "La Déclaration des droits de l'"
    (surprisal,) = next(GivenTexts(loaded, LANGUAGES["fr"]).surprisals([(prompt, ["homme"])]))
    assert math.exp(-surprisal) == pytest.approx(plain.tokens(prompt, "homme") * plain.end(prompt + "homme"), rel=0.02)

    prompt = "Это я и"
    (surprisal,) = next(GivenTexts(loaded, LANGUAGES["ru"]).surprisals([(prompt, ["он"])]))
    expected = plain.tokens(prompt, " он") * plain.end(f"{prompt} он") / plain.end(prompt)
    assert surprisal == pytest.approx(-math.log(expected), abs=0.01)


def chance_of_writing(plain, spellings, tokens, wanted):
    """Brute force over every sequence of tokens, also those that cut characters."""
    after = plain.after(tokens)
    total = 0
    for row, written in enumerate(spellings):
        if written.startswith(wanted):
            total += after[row]
        elif wanted.startswith(written):
            total += after[row] * chance_of_writing(plain, spellings, [*tokens, row], wanted[len(written) :])
    return total


@pytest.mark.parametrize("name", ["qwen2.5", "bert-chinese"])
def test_a_chinese_text_is_summed_over_its_splits(name, tmp_path):
    folder = tiny_models.save(tmp_path, tiny_models.real_tokenizer(name), "gpt2", initializer_range=0.02)
    model = load(folder, precision="float32")
    given, plain, prompt = GivenTexts(model, LANGUAGES["zh"]), Reference(folder), "周末他打开柜子上的"

    def brute_force(text):
        return chance_of_writing(plain, model.vocabulary.spellings, model.encode([prompt])[0], text.encode())

    # BERT also has each character as the middle of a word, which its tokenizer never writes.
    if name == "bert-chinese":
        tokens = model.encode([prompt + "电视"])[0]
        expected = plain.after(tokens[:-2])[tokens[-2]] * plain.after(tokens[:-1])[tokens[-1]]
        known, unknown = next(given.surprisals([(prompt, ["电视", "𠮷"])]))
        assert (expected <= math.exp(-known) < 3 * expected, unknown) == (True, math.inf)
        return
    assert np.exp(-next(given.surprisals([(prompt, ["电视"])]))) == pytest.approx([brute_force("电视")], rel=1e-3)
    longer = LANGUAGES["zh"].lengthening("电视")
    assert "机" in longer
    (as_a_word,) = next(given.shares([(prompt, ["电视"])]))
    (as_a_beginning,) = next(given.shares([(prompt, ["电视"])], whole_words=False))
    parts = next(given.shares([(prompt, ["电视" + character for character in longer])], whole_words=False))
    assert as_a_word == pytest.approx(as_a_beginning - parts.sum(), rel=1e-3)


def test_alternatives_add_up_unless_one_lengthens_another():
    surprisals = {"get": -math.log(0.2), "get out": -math.log(0.1), "getaway": -math.log(0.05)}
    assert joint_surprisal(surprisals, "en") == pytest.approx(-math.log(0.25))
    assert joint_surprisal({"雨": 900.0, "雨伞": 901.0, "伞": 900.0}, "zh") == pytest.approx(900 - math.log(2))
