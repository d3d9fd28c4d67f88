"""Parts of speech for words that are already cut: HanTa's CLAWS5 tags in English, LAC's in Chinese."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from stimuli.science import lac
from stimuli.science.words import jieba_tokenizer, parts

# A text is tagged in pieces that end with these marks: sentences in English, clauses in Chinese.
_ENDS = {"en": ".!?", "zh": "。！？，；：,;”"}


def tags(texts: Sequence[Sequence[str]], language: str) -> list[list[str]]:
    """One tag for each written word of each text. Chinese is quick only with many texts at once."""
    pieces = [_pieces(written, _ENDS[language]) for written in texts]
    tagged = lac.tag(piece for own in pieces for piece in own).__getitem__ if language == "zh" else _english_tags
    return [[tag for piece in own for tag in tagged(piece)] for own in pieces]


def dictionary_tag(word: str, unlisted: str) -> str:
    """The one tag that jieba's dictionary has for a Chinese word, whatever its use."""
    return _dictionary().get(word, unlisted)


@cache
def _dictionary() -> dict[str, str]:
    from jieba.posseg import POSTokenizer

    return POSTokenizer(jieba_tokenizer()).word_tag_tab


def _pieces(written: Sequence[str], marks: str) -> list[tuple[str, ...]]:
    ends = [index for index, word in enumerate(written, 1) if word[-1] in marks or index == len(written)]
    return [tuple(written[start:end]) for start, end in pairwise([0, *ends])]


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
