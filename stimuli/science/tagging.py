"""Parts of speech for words that are already cut: HanTa's CLAWS5 tags in English, jieba's in Chinese."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from stimuli.science.words import jieba_tokenizer, parts


def tags(written: Sequence[str], language: str) -> list[str]:
    """One tag for each written word."""
    if language == "zh":
        return [_chinese_tag(parts(word)[1]) for word in written]
    ends = [index for index, word in enumerate(written, 1) if word[-1] in ".!?" or index == len(written)]
    return [tag for start, end in pairwise([0, *ends]) for tag in _english_tags(tuple(written[start:end]))]


@lru_cache(maxsize=100_000)
def _english_tags(sentence: tuple[str, ...]) -> list[str]:
    tokens: list[str] = []
    places = []
    for word in sentence:
        _, text, trail = parts(word)
        stem, apostrophe, clitic = text.replace("’", "'").partition("'")
        places.append(len(tokens))
        if clitic == "t" and len(stem) > 1:
            tokens += [stem[:-1], "n't"]
        else:
            tokens += [stem, apostrophe + clitic] if clitic else [text]
        tokens += [mark for mark in trail if mark in ".,;:!?"][:1]
    # The tagger's time grows with the square of a word's length.
    tagged = _english_tagger().tag_sent([token[-30:] for token in tokens], taglevel=0)
    return [tagged[place] for place in places]


@cache
def _english_tagger() -> Any:
    from HanTa import HanoverTagger

    tagger = HanoverTagger.HanoverTagger("morphmodel_en.pgz")
    tagger.analyze_forward = cache(tagger.analyze_forward)  # Most of its time goes to rare words that recur.
    return tagger


@cache
def _chinese_tagger() -> Any:
    from jieba.posseg import POSTokenizer

    return POSTokenizer(jieba_tokenizer())


@cache
def _chinese_tag(word: str) -> str:
    """Word by word, since jieba's tagger would cut a whole text differently from `segment`."""
    tagger = _chinese_tagger()
    if word in tagger.word_tag_tab:
        return tagger.word_tag_tab[word]
    pieces = tagger.lcut(word)
    return pieces[0].flag if len(pieces) == 1 else "x"
