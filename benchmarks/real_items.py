"""Real English items, and what small models predict after them.

The units are the words that every model here has as one token, so one forward pass gives a prompt's whole
distribution. Distributions are kept in a folder, and a benchmark that is given the same folder computes none twice.
"""

import argparse
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import regex
from scipy.sparse import csr_array
from transformers import AutoTokenizer

from benchmarks.site import DATA
from modelruns.science import loading
from stimuli.science import articles, drawing
from stimuli.science.design import PRESETS, RANDOM
from stimuli.science.prompts import damaged
from stimuli.science.spans import Span
from stimuli.science.words import parts

CORPUS = DATA / "corpora/en.jsonl"
GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = (SMOL, "EleutherAI/pythia-70m", "distilbert/distilgpt2", GPT2)
DESIGN = PRESETS["human-short"]
# Designs are chosen on this many articles. Everything else is measured on the others.
ARTICLES_FOR_CHOOSING = 300
FRESH_ITEMS = 1_700
BATCH = 20
# Stands for the intact text among the windows.
INTACT = 0

load = cache(loading.load)


@dataclass(frozen=True)
class Item:
    article: str
    span: Span
    pool: Sequence[str]

    def shortened(self, words: int) -> "Item":
        return replace(self, span=replace(self.span, words=self.span.words[-words:]))

    def text(self, window: int) -> str:
        return self.span.text if window == INTACT else damaged(self.span, RANDOM, [window], 0, self.pool)[0].text


@dataclass(frozen=True)
class Reader:
    """A model. One that is blind gets only the last `blind_words`, in small letters and without punctuation."""

    model: str
    blind_words: int = 0

    def __str__(self) -> str:
        name = self.model.partition("/")[2]
        return f"{name}, blind ({self.blind_words} words)" if self.blind_words else name

    def sees(self, text: str) -> str:
        if not self.blind_words:
            return text
        words = [parts(word)[1].lower() for word in text.split() if regex.search(r"[\p{L}\p{N}]", word)]
        return " ".join(words[-self.blind_words :])

    @property
    def windows(self) -> tuple[int, ...]:
        """Those that are computed together, since their prompts begin alike. Only GPT-2 stands in for people."""
        if self.model != GPT2:
            return INTACT, DESIGN.windows[0]
        return DESIGN.windows[1:] if self.blind_words > DESIGN.windows[-1] else (INTACT, *DESIGN.windows)


@cache
def corpus() -> list[articles.Article]:
    """In the order of their digests, which is a random one."""
    records = map(json.loads, CORPUS.read_text().splitlines())
    found = (articles.Article(record["text"], record["title"], record["genre"]) for record in records)
    return articles.select(found, "en", articles.Filters())[0]


def draw(source: Sequence[articles.Article], span: int, seeds: int = 1) -> list[Item]:
    """Under each seed, every article's item at each distance, article by article. No item comes twice."""
    items: dict[str, Item] = {}
    for seed in range(seeds):
        drawn = drawing.draw(source, "en", replace(DESIGN, span=span, items=len(source), seed=seed))
        for item in sorted(drawn.items, key=lambda item: item.article):
            items.setdefault(item.span.key, Item(item.article, item.span, drawn.pool))
    return list(items.values())


def fresh(count: int) -> list[Item]:
    """Items of the preset, from articles that had no part in choosing it."""
    return draw(corpus()[ARTICLES_FOR_CHOOSING:], DESIGN.span, seeds=2)[:count]


def options(description: str | None) -> tuple["Predictions", int]:
    """From the command line: where the predictions are kept, and the number of fresh items."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="keeps the models' predictions, a few GB")
    parser.add_argument("--items", type=int, default=FRESH_ITEMS, help="fresh ones, at both distances together")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    return Predictions(arguments.folder), arguments.items


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


class Predictions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def of(self, reader: Reader, items: Sequence[Item]) -> dict[int, np.ndarray]:
        """By window, the probabilities [item, unit]."""
        texts = [reader.sees(item.text(window)) for item in items for window in reader.windows]
        logs = self._kept([reader.model, texts], lambda: self._log_probabilities(reader.model, texts))
        found = np.exp(logs.astype(np.float32)).reshape(len(items), len(reader.windows), -1)
        found /= found.sum(-1, keepdims=True)
        return dict(zip(reader.windows, found.swapaxes(0, 1), strict=True))

    def _kept(self, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        path = self.folder / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()}.npy"
        if not path.exists():
            unfinished = path.with_suffix(".unfinished.npy")
            np.save(unfinished, compute())
            unfinished.rename(path)
        return np.load(path)

    def _log_probabilities(self, name: str, texts: list[str]) -> np.ndarray:
        model = load(name)
        tokens = model.predict(model.encode(texts)).cpu().numpy()
        units = (tokens @ self._units_of_tokens[name]).astype(float)
        return np.log(units / units.sum(-1, keepdims=True)).astype(np.float16)

    @cached_property
    def _units_of_tokens(self) -> dict[str, csr_array]:
        """By model, a matrix [token, unit] that adds up a word's forms in small letters and capitals."""
        words = {}
        for name in MODELS:
            vocabulary = AutoTokenizer.from_pretrained(name).get_vocab()
            # In these vocabularies, Ġ is the space that starts a word.
            whole = (token for token in vocabulary if regex.fullmatch("Ġ[A-Za-z]+", token))
            words[name] = {vocabulary[token]: token[1:].lower() for token in whole}
        used = {word for article in corpus() for word in regex.findall(r"\p{L}+", article.text.lower())}
        shared = sorted(used.intersection(*(own.values() for own in words.values())))
        numbers = {word: number for number, word in enumerate(shared)}
        matrices = {}
        for name, own in words.items():
            places = np.array([(token, numbers[word]) for token, word in own.items() if word in numbers])
            shape = load(name).vocabulary.rows, len(shared)
            matrices[name] = csr_array((np.ones(len(places), np.float32), places.T), shape)
        return matrices
