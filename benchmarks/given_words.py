"""The probabilities of given words, side by side with minicons: Provo's answers, and every word of whole passages.

docs/scoring-speed.md explains the method. It fails if the values differ from those of minicons under its rule.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch

from analysis import surprisals
from benchmarks import baselines
from benchmarks.site import DATA
from modelruns.science import devices, loading
from modelruns.science.chances import Mask
from modelruns.science.given_texts import Ask, GivenTexts
from modelruns.science.language_model import LanguageModel
from modelruns.science.spelling import ends_in_word
from stimuli.languages import LANGUAGES

ENGLISH = LANGUAGES["en"]
# The work is cut into this many parts, and the contenders take turns on each.
TURNS = 3
# In nats. Rounding alone moves Pythia's by 2e-3.
TOLERANCE = 5e-3
# A batch size is tried on about this many words.
TRIAL_WORDS = 900


def read_lines(name: str) -> list[dict]:
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """CPU seconds, or those of the wall clock on a GPU. Every result is on the CPU, so the device has finished."""
    clock = time.process_time if devices.kind() == "cpu" else time.perf_counter
    started = clock()
    return work(), clock() - started


class Minicons:
    """It gets its texts in order of length, which keeps its padding small, and in batches of its best size."""

    def __init__(self, model: str) -> None:
        self.scorer = baselines.minicons_scorer(model)
        self.batch = 1
        self.scorer.token_score(["The first pass is slow."])

    def choose_batch(self, work: Callable[[], Any], sizes: Sequence[int]) -> None:
        seconds = {}
        for size in sizes:
            self.batch = size
            seconds[size] = timed(work)[1]
        self.batch = min(seconds, key=seconds.__getitem__)
        print("  minicons' trial, by batch size:", ", ".join(f"{size}: {one:.2f} s" for size, one in seconds.items()))

    def _batches(self, texts: Sequence[str]) -> Iterator[list[int]]:
        order = np.argsort([len(tokens) for tokens in self.scorer.tokenizer(list(texts)).input_ids]).tolist()
        return (order[first : first + self.batch] for first in range(0, len(order), self.batch))

    def answers(self, asks: Sequence[Ask]) -> np.ndarray:
        """The surprisal of each answer with its end."""
        pairs = [(context, answer) for context, answers in asks for answer in answers]
        found = np.empty(len(pairs))
        for rows in self._batches([" ".join(pair) for pair in pairs]):
            contexts, answers = ([pairs[row][side] for row in rows] for side in (0, 1))
            found[rows] = self.scorer.conditional_score(
                contexts, answers, reduction=lambda scores: -scores.sum().item(), bow_correction=True
            )
        return found

    def space_after(self, context: str) -> float:
        """The surprisal of the end of the context's last word, which `answers` includes and iwlab conditions on."""
        if not ends_in_word(context):
            return 0
        return -self.scorer.next_word_distribution([context])[0, self.scorer.bow_subword_idx].logsumexp(0).item()

    def words(self, passages: Sequence[str]) -> list[np.ndarray]:
        """For each passage, the surprisal of each word between spaces."""
        found = {}
        for rows in self._batches(passages):
            scored = self.scorer.token_score(
                [passages[row] for row in rows], surprisal=True, bow_correction=True, decode=False
            )
            for row, tokens in zip(rows, scored, strict=True):
                word_numbers = np.cumsum([token.startswith(self.scorer.bow_symbol) for token, _ in tokens])
                found[row] = np.bincount(word_numbers, [score for _, score in tokens])
        return [found[row] for row in range(len(passages))]

    def with_its_rule(self, model: LanguageModel) -> GivenTexts:
        """minicons ends a word only at a space, whereas iwlab also ends it at a comma or a stop."""
        given = GivenTexts(model, ENGLISH)
        starts_with_space = np.isin(np.arange(model.vocabulary.rows), self.scorer.bow_subword_idx)
        given.speller.word_end = Mask(torch.tensor(starts_with_space).float())
        return given


def race(contenders: dict[str, Callable[[Any], Any]], work: Sequence[Any]) -> list[Any]:
    """Print each contender's time beside that of the first, and return what the first found in each part."""
    seconds: dict[str, float] = defaultdict(float)
    found = defaultdict(list)
    for part in parts(work):
        for name, contender in contenders.items():
            result, taken = timed(partial(contender, part))
            found[name].append(result)
            seconds[name] += taken
    first = next(iter(contenders))
    for name, taken in seconds.items():
        print(f"  {name}: {taken:.1f} s, {seconds[first] / taken:.2f} times as fast as {first}", flush=True)
    return found[first]


def parts(work: Sequence[Any]) -> list[Sequence[Any]]:
    return [work[len(work) * turn // TURNS : len(work) * (turn + 1) // TURNS] for turn in range(TURNS)]


def check(theirs: np.ndarray, by_their_rule: np.ndarray, ours: np.ndarray) -> None:
    largest = np.abs(theirs - by_their_rule).max()
    print(
        f"  {len(theirs):,} surprisals are at most {largest:.1e} nats from those of minicons under its rule; under "
        f"iwlab's, the median difference is {np.median(np.abs(theirs - ours)):.2f} and r is "
        f"{np.corrcoef(theirs, ours)[0, 1]:.3f}",
        flush=True,
    )
    if not largest < TOLERANCE:
        raise SystemExit("iwlab and minicons disagree.")


def all_surprisals(given: GivenTexts, asks: Sequence[Ask]) -> np.ndarray:
    return np.concatenate(list(given.surprisals(asks)))


def answers(peer: Minicons, models: dict[str, LanguageModel], every: int) -> None:
    contexts = read_lines("cloze/provo.jsonl")[::every]
    asks = [(one["context"], list(filter(ends_in_word, one["responses"]))) for one in contexts]
    asks.sort(key=lambda ask: len(ask[0]))
    print(f"{sum(len(words) for _, words in asks):,} answers to {len(asks)} of Provo's contexts")
    middle = asks[len(asks) // 2][0]
    trial = [answer for _, words in asks for answer in words][:64]
    peer.choose_batch(partial(peer.answers, [(middle, trial)]), (4, 8, 16, 32, 64))

    contenders: dict[str, Callable[[Any], Any]] = {f"minicons in batches of {peer.batch}": peer.answers}
    for name, model in models.items():
        contenders[name] = partial(all_surprisals, GivenTexts(model, ENGLISH))
    exact = models["iwlab in float32"]
    with_capitals = GivenTexts(exact, ENGLISH)
    contenders["iwlab in float32, also with capitals"] = lambda part: list(with_capitals.shares(part))
    theirs = np.concatenate(race(contenders, asks))
    theirs -= np.repeat([peer.space_after(context) for context, _ in asks], [len(words) for _, words in asks])
    check(theirs, all_surprisals(peer.with_its_rule(exact), asks), all_surprisals(GivenTexts(exact, ENGLISH), asks))


def every_word(model: LanguageModel, passages: Sequence[str]) -> list[surprisals.Row]:
    """What `iwlab surprisal --every-word` does once its model is loaded."""
    return surprisals.score(surprisals.Sheet(passages, "en", every_word=True), model)


def passages(peer: Minicons, models: dict[str, LanguageModel], title: str, texts: list[str]) -> None:
    texts = sorted(texts, key=len)
    lengths = [len(text.split()) for text in texts]
    print(f"{sum(lengths):,} words of {len(texts)} {title}")
    count = max(2, int(TRIAL_WORDS / np.mean(lengths)))
    peer.choose_batch(partial(peer.words, texts[:count]), [size for size in (1, 2, 4, 8, 16) if size <= count])
    contenders: dict[str, Callable[[Any], Any]] = {f"minicons in batches of {peer.batch}": peer.words}
    contenders |= {name: partial(every_word, model) for name, model in models.items()}
    first_part = race(contenders, texts)[0]

    # minicons scores punctuation with its word, and does not condition the second word on the end of the first.
    asks, theirs = [], []
    for text, found in zip(texts, first_part, strict=False):
        words = text.split()
        for place in range(2, len(words)):
            if (words[place - 1] + words[place]).isalpha():
                asks.append((" ".join(words[:place]), [words[place]]))
                theirs.append(found[place])
    exact = models["iwlab in float32"]
    by_their_rule = all_surprisals(peer.with_its_rule(exact), asks)
    check(np.array(theirs), by_their_rule, all_surprisals(GivenTexts(exact, ENGLISH), asks))


def provo_passages() -> list[str]:
    last_words = (list(own)[-1] for _, own in groupby(read_lines("cloze/provo.jsonl"), lambda one: one["text_id"]))
    return [f"{one['context']} {one['target']}" for one in last_words]


def articles(model: LanguageModel, count: int) -> list[str]:
    """From all over the corpus, and short enough for minicons, which has no sliding window."""
    texts = [" ".join(one["text"].split()) for one in read_lines("corpora/en.jsonl")[::20]]
    fitting = [text for text in texts if len(model.vocabulary.encode([text])[0]) < model.context]
    return fitting[:: len(fitting) // count][:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["answers", "passages"], help="answers, passages")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--every", type=int, default=60, help="take one in this many of Provo's 2,686 contexts")
    options = parser.parse_args()
    torch.set_num_threads(1)
    loading.dedicate_process()
    print(f"{options.model} on {devices.describe()}")
    peer = Minicons(options.model)
    exact = loading.load(options.model, precision="float32")
    models = {"iwlab in float32": exact}
    if devices.quick_precisions():
        auto = loading.load(options.model)
        models[f"iwlab by default ({auto.precision})"] = auto
    else:
        print("The default is float32 here: this hardware offers nothing faster.")
    if "answers" in options.parts:
        answers(peer, models, options.every)
    if "passages" in options.parts:
        passages(peer, models, "of Provo's passages", provo_passages()[::2])
        passages(peer, models, "articles", articles(exact, TURNS))


if __name__ == "__main__":
    main()
