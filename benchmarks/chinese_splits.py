"""What is lost if a Chinese word is scored in the tokenizer's usual tokens alone. docs/surprisal.md has the result."""

import argparse
import json
import random
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from transformers import Qwen2Tokenizer

from benchmarks.site import DATA
from modelruns.science import loading
from modelruns.science.chances import Question, Way, log_probabilities
from modelruns.science.spelling import Speller
from modelruns.science.vocabulary import Vocabulary
from stimuli.languages import LANGUAGES
from stimuli.languages.chinese import HAN

MODELS = ("HuggingFaceTB/SmolLM2-135M-Instruct", "EleutherAI/pythia-70m", "openai-community/gpt2")
# Characters on either side of a word.
CONTEXT = 20
SCORED_WORDS = 60


class Occurrence(NamedTuple):
    before: str
    word: str
    after: str


def occurrences() -> list[Occurrence]:
    """One word of Han characters from each article, drawn at random."""
    rng = random.Random(0)
    found = []
    for line in (DATA / "corpora/zh.jsonl").read_text(encoding="utf-8").splitlines():
        text = "".join(json.loads(line)["text"].split())[:200]
        pieces = list(LANGUAGES["zh"].tokens(text))
        starts = accumulate(map(len, pieces), initial=0)
        candidates = [
            Occurrence(text[start - CONTEXT : start], piece, text[start + len(piece) :][:CONTEXT])
            for start, piece in zip(starts, pieces, strict=False)
            if CONTEXT <= start < len(text) - CONTEXT and len(HAN.findall(piece)) == len(piece)
        ]
        found.append(rng.choice(candidates))
    rng.shuffle(found)
    return found


def under_qwens_tokenizer(words: list[Occurrence]) -> None:
    tokenizer = Qwen2Tokenizer.from_pretrained(DATA / "tokenizers/qwen2.5")
    vocabulary = Vocabulary(tokenizer, len(tokenizer), "Qwen2.5")
    speller = Speller(vocabulary)
    several_splits, may_go_beyond, starts_inside, goes_beyond, is_split_otherwise = [], [], [], [], []
    for before, word, after in words:
        written = [
            (*way.tokens, last) for way in speller.beginning(word) if way.then is not None for last in way.then.tokens
        ]
        exact = [one for one in written if b"".join(vocabulary.spellings[token] for token in one) == word.encode()]
        several_splits.append(len(exact) > 1)
        may_go_beyond.append(len(written) > len(exact))

        tokens = vocabulary.encode([before + word + after])[0]
        cuts = list(accumulate((len(vocabulary.spellings[token]) for token in tokens), initial=0))
        start, end = len(before.encode()), len((before + word).encode())
        starts_inside.append(start not in cuts)
        if start in cuts:
            goes_beyond.append(end not in cuts)
            is_split_otherwise.append(
                end in cuts and tuple(tokens[cuts.index(start) : cuts.index(end)]) != speller.usual(word)
            )
    print(f"Qwen2.5's tokenizer, {len(words):,} words:")
    print(f"  {np.mean(several_splits):.1%} have several splits")
    print(f"  {np.mean(may_go_beyond):.1%} have a last token that can go beyond the word")
    print(f"  {np.mean(starts_inside):.1%} start inside a token in their own text; of the others,")
    print(f"  {np.mean(goes_beyond):.1%} end inside a token, and {np.mean(is_split_otherwise):.1%} are split otherwise")


def with_model(name: str, words: list[Occurrence]) -> None:
    model = loading.load(name, precision="float32")
    speller = Speller(model.vocabulary)
    questions = [
        Question(tuple(model.encode([before])[0]), [[Way(usual)], speller.beginning(word)])
        for before, word, _after in words
        if (usual := speller.usual(word))
    ]
    alone, summed = np.array(list(log_probabilities(model, questions))).T
    lost = 1 - np.exp(alone - summed)
    print(
        f"{name}, {len(lost)} words: the usual split loses {lost.mean():.1%} of the probability on average, "
        f"{np.median(lost):.2%} at the median and {lost.max():.1%} at most; {np.sum(lost > 0.1)} words lose over 10%",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    models = parser.parse_args().models
    loading.dedicate_process()
    words = occurrences()
    under_qwens_tokenizer(words)
    for name in models:
        with_model(name, words[:SCORED_WORDS])


if __name__ == "__main__":
    main()
