"""Meaningless but grammatical text: every noun and verb swapped for one that the corpus uses in the same way."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import regex

from iwproject.errors import noop
from stimuli.languages import Language
from stimuli.manipulations import Manipulation
from stimuli.science import randomness
from stimuli.science.spans import Span
from stimuli.science.words import Frame, Slot, Word, parts

SAMPLE_ARTICLES = 500
SAMPLE_WORDS = 1_000
SPANS_AT_ONCE = 500
ENOUGH_CHOICES = 4
MOST_CHOICES = 200
# A use of a word is trusted not to be the tagger's mistake if it recurs and makes up this share of the word's uses.
USUAL = 1 / 3
# Words that are sure to start with the sound that the article needs.
_AFTER_ARTICLE = {"a": regex.compile(r"(?i)(?![aeiou]|ho[nu]|hei)"), "an": regex.compile(r"(?i)(?!eu|one)[aeio]")}
_SPEECH_START = regex.compile(r"""[,:，：][“‘"'「]""")
_SPEECH_END = regex.compile(r"""[,?!][”’"']|[”’"'],""")


class Meaningless(Manipulation):
    name = "meaningless"
    label = noop("Nouns and verbs are swapped for others")
    place = 3
    method = "Nouns and verbs were swapped for others of the same part of speech."
    short = "meaningless"

    def __init__(self, language: Language, seed: int = 0) -> None:
        super().__init__(language, seed)
        self.sample: list[tuple[str, Sequence[str]]] = []

    def learn(self, digest: str, words: Sequence[Word]) -> None:
        """Keep the openings of the articles with the highest digests, a sample that ignores the corpus's order."""
        opening = [str(word) for word in words[:SAMPLE_WORDS]]
        heapq.heappush(self.sample, (digest, opening))
        if len(self.sample) > SAMPLE_ARTICLES:
            heapq.heappop(self.sample)

    def apply(self, spans: Sequence[Span]) -> Iterator[Span]:
        return Lexicon([written for _, written in sorted(self.sample)], self.language).swapped(spans, self.seed)


def slots(written: Sequence[str], tagged: Sequence[str], language: Language) -> Iterator[Slot]:
    """The nouns and verbs of a text, each with its frame.

    A frame depends only on the words between two punctuation marks, except for a verb that reports quoted speech.
    """
    leads, texts, trails = zip(*map(parts, written), strict=True)
    marks = [before + after for before, after in zip(("", *trails), (*leads, ""), strict=True)]
    ends = [end for end in range(1, len(texts) + 1) if trails[end - 1] or end == len(texts)]
    for start, end in pairwise([0, *ends]):
        for offset, stem, frame in language.slots(texts[start:end], tagged[start:end]):
            place = start + offset
            tag = frame[0]
            follows_speech = tag in ("VVD", "VVZ") and offset < 3 and _SPEECH_END.search(marks[start])
            precedes_speech = tag[:2] in ("VV", "v") and _SPEECH_START.fullmatch(marks[place + 1])
            yield Slot(place, stem, (tag, "speech") if follows_speech or precedes_speech else frame)


class Lexicon:
    """The nouns and verbs of a sample, by frame."""

    def __init__(self, texts: Sequence[Sequence[str]], language: Language) -> None:
        self.language = language
        self.uses: Counter[str] = Counter()
        self.articles: Counter[str] = Counter()
        self.by_frame: dict[Frame, Counter[str]] = defaultdict(Counter)
        for written, tagged in zip(texts, language.tags(texts), strict=True):
            words = [parts(word)[1].casefold() for word in written]
            self.uses.update(words)
            self.articles.update(set(words))
            for slot in slots(written, tagged, language):
                if language.can_stand_in(slot):
                    for length in range(len(slot.frame)):
                        self.by_frame[slot.frame[: length + 1]][slot.stem] += 1
        self.choices = cache(self._choices)

    def swapped(self, spans: Sequence[Span], seed: int) -> Iterator[Span]:
        for start in range(0, len(spans), SPANS_AT_ONCE):
            batch = spans[start : start + SPANS_AT_ONCE]
            for span, tagged in zip(batch, self.language.tags([span.words for span in batch]), strict=True):
                words = list(span.words)
                draws = randomness.numbers(len(words), span.key, seed, "meaningless").tolist()
                for slot in slots(span.words, tagged, self.language):
                    before = words[slot.place - 1].lower().lstrip("(“\"'‘") if slot.place else ""
                    article = before if before in _AFTER_ARTICLE else ""
                    other = self._stand_in(slot, article, draws[slot.place])
                    words[slot.place] = words[slot.place].replace(slot.stem, other, 1)
                yield replace(span, words=tuple(words))

    def _stand_in(self, slot: Slot, article: str, draw: int) -> str:
        choices = self.choices(slot.frame, article)
        picks = (choices[(draw + step) % len(choices)] for step in range(len(choices)))
        other = next((pick for pick in picks if pick.casefold() != slot.stem.casefold()), slot.stem)
        return other[0].upper() + other[1:] if slot.stem[0].isupper() else other

    def _choices(self, frame: Frame, article: str) -> list[str]:
        """The words that may fill a frame, by the strictest test that leaves enough of them.

        If even the loosest test leaves too few, the frame is tried again without its last and finest part.
        """
        in_frame = self.by_frame[frame]
        tagged = self.by_frame[frame[:1]]
        seen = [word for word, _ in in_frame.most_common() if not article or _AFTER_ARTICLE[article].match(word)]
        # The tagger confuses past tense and participle, and a regular verb is right as either.
        regular = [word for word in seen if frame[0] not in ("VVD", "VVN") or word.endswith("ed")]
        rightly_tagged = [word for word in regular if tagged[word] >= USUAL * self.uses[word.casefold()]]
        recurring = [word for word in rightly_tagged if min(in_frame[word], self.articles[word.casefold()]) > 2]
        usual = [word for word in recurring if in_frame[word] >= USUAL * tagged[word]]
        for words in (usual, recurring, rightly_tagged):
            if len(words) >= ENOUGH_CHOICES:
                return words[:MOST_CHOICES]
        if len(frame) == 1 or len(seen) >= ENOUGH_CHOICES:
            return seen
        return self.choices(frame[:-1], article)
