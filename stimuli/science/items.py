"""Finding items in articles, and drawing a set of them."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import regex

from stimuli.science import chance
from stimuli.science.articles import Article
from stimuli.science.boundaries import sentence_marker
from stimuli.science.design import Design
from stimuli.science.prompts import Span
from stimuli.science.words import Word, segment

POOL_SIZE = 200_000
_TARGET = {"zh": regex.compile(r"\p{Han}+"), "en": regex.compile(r"[\p{L}\p{M}]+")}


@dataclass(frozen=True)
class Item:
    span: Span
    target: str
    article: str
    domain: str


@dataclass(frozen=True)
class Draw:
    """The items in order of distance, and the sample of running text that `random` takes its words from."""

    items: list[Item]
    pool: list[str]


def draw(articles: Iterable[Article], language: str, design: Design) -> Draw:
    """Draw up to `design.items` items a distance: at most one an article, evenly over domains.

    Every candidate has a rank that depends on the seed and its article alone, so a smaller set is part of a
    larger one, and memory holds only the best.
    """
    best: dict[int, dict[str, list[tuple[int, Item]]]] = {d: defaultdict(list) for d in design.distances}
    pool: list[str] = []
    stride = 1
    for article in articles:
        words = segment(article.text, language)
        written = [str(word) for word in words]
        pool += written[chance.number(article.digest) % stride :: stride]
        if len(pool) > POOL_SIZE:
            pool, stride = pool[::2], stride * 2

        for distance, places in find(words, language, design).items():
            target, marker = places[chance.number(design.seed, article.digest, distance, "place") % len(places)]
            key = f"{article.digest[:16]}-{target}"
            span = Span(key, language, tuple(written[target - design.span : target]), distance, marker)
            entry = (
                chance.number(design.seed, article.digest, distance, "rank"),
                Item(span, words[target].text, article.digest, article.domain),
            )
            heap = best[distance][article.domain]
            (heapq.heappush if len(heap) < design.items else heapq.heappushpop)(heap, entry)
    return Draw([item for d in design.distances for item in islice(_in_turn(best[d]), design.items)], pool)


def _in_turn(by_domain: dict[str, list[tuple[int, Item]]]) -> Iterator[Item]:
    """The best of each domain, then each one's second best, and so on."""
    rounds = zip_longest(*(sorted(entries, reverse=True) for entries in by_domain.values()))
    return (item for _, item in chain.from_iterable(sorted(filter(None, turn), reverse=True) for turn in rounds))


def find(words: Sequence[Word], language: str, design: Design) -> dict[int, list[tuple[int, str]]]:
    """For each distance, every target's index with the marker before its sentence."""
    markers = [sentence_marker(words, index, language) for index in range(len(words))]
    places = defaultdict(list)
    for index, marker in enumerate(markers):
        if not marker or not _ends_in_its_line(words, markers, index + 1):
            continue
        for distance in range(1, design.distances[-1] + 1):
            target = index + 1 + distance
            if not words[target - 1].is_plain:
                break
            start = target - design.span
            if (
                distance in design.distances
                and start >= 0
                and not words[target].lead
                and _TARGET[language].fullmatch(words[target].text)
                and (not design.start_at_sentence or start == 0 or markers[start - 1])
            ):
                places[distance].append((target, marker))
    return places


def _ends_in_its_line(words: Sequence[Word], markers: Sequence[str], onset: int) -> bool:
    """Whether the words from `onset` on are a sentence, unlike a heading."""
    for index in range(onset, len(words)):
        if markers[index] or words[index].ends_line:
            return bool(markers[index])
    return False
