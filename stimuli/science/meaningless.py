"""Meaningless but grammatical text: every noun and verb swapped for one that the corpus uses in the same way."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import regex

from stimuli.science import chance
from stimuli.science.boundaries import is_abbreviation
from stimuli.science.prompts import Span
from stimuli.science.tagging import tags
from stimuli.science.words import parts

LEARN_FROM_WORDS = 150_000
ENOUGH_CHOICES = 4

# CLAWS5 tags carry number, tense and person, and give be, have, do and the modals tags of their own.
_NOUNS = {"en": {"NN0", "NN1", "NN2", "NP0"}, "zh": {"n", "nr", "nrfg", "nrt", "ns", "nt", "nz", "vn"}}
_VERBS = {"en": {"VVB", "VVD", "VVG", "VVI", "VVN", "VVZ"}, "zh": {"v"}}
# jieba calls these verbs too: copulas, modals, negations, coverbs and the complements of direction and result.
_CHINESE_AUXILIARIES = regex.compile(
    r"""(?x) .*是 | 没?有 | 没 | 不.? | 无法? | [只才]?能够? | [将就]?会 | [需就只]?要 | 可以?|可能 | 应该?|应当 | 该
    | 愿意? | 敢 | 肯 | 必?须 | 得以? | 让 | 使 | 令 | 叫 | 请 | 给 | 到 | 成 | 完 | 住 | 掉 | 着 | 像 | 如
    | [上下进出回过起]?[来去] | [上下进出回过起开]"""
)
_ENGLISH_AUXILIARIES = regex.compile(r"(?i)(?:cannot|gonna|lets?|let['’]s) .*|(?:going|got|used) to")
_SWAPPABLE = {"en": regex.compile(r"(\p{L}{2,}(?:-\p{L}+)*)(['’]s)?"), "zh": regex.compile(r"(\p{Han}+)()")}

Frame = tuple[str, ...]


class Lexicon:
    """Nouns and verbs by frame: their tag, then what else a stand-in should share, most important first."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.learnt = 0
        self.by_frame: dict[Frame, dict[str, None]] = defaultdict(dict)
        self.uses: Counter[str] = Counter()
        self.uses_as: Counter[tuple[str, str]] = Counter()
        self.choices = cache(self._choices)

    def learn(self, written: Sequence[str]) -> None:
        if self.learnt >= LEARN_FROM_WORDS:
            return
        self.learnt += len(written)
        self.uses.update(parts(word)[1].casefold() for word in written)
        for _, stem, frame in self._slots(written):
            # A stand-in must be right in mid-sentence, where only a name has a capital.
            if self.language == "zh" or (stem.istitle() if frame[0] == "NP0" else stem.islower()):
                self.uses_as[stem, frame[0]] += 1
                for length in range(2, len(frame) + 1):
                    self.by_frame[frame[:length]][stem] = None

    def swap(self, span: Span, seed: int) -> Span:
        words = list(span.words)
        draws = chance.numbers(len(words), span.key, seed, "meaningless").tolist()
        for index, stem, frame in self._slots(span.words):
            choices = self.choices(frame)
            picks = (choices[(draws[index] + step) % len(choices)] for step in range(len(choices)))
            if other := next((pick for pick in picks if pick.casefold() != stem.casefold()), None):
                words[index] = words[index].replace(stem, other.capitalize() if stem[0].isupper() else other, 1)
        return replace(span, words=tuple(words))

    def _choices(self, frame: Frame) -> list[str]:
        """The words that had the frame's tag repeatedly and mostly, which leaves out the tagger's slips."""
        seen = self.by_frame[frame]
        sure = [word for word in seen if self.uses_as[word, frame[0]] >= max(3, self.uses[word.casefold()] / 3)]
        if len(sure) >= ENOUGH_CHOICES:
            return sure
        return self.choices(frame[:-1]) if len(frame) > 2 else list(seen)

    def _slots(self, written: Sequence[str]) -> Iterator[tuple[int, str, Frame]]:
        """Each noun and verb: its index, the part of it to swap, and its frame."""
        language, tagged = self.language, tags(written, self.language)
        for index, tag in enumerate(tagged):
            is_verb = tag in _VERBS[language]
            if not (is_verb or tag in _NOUNS[language]):
                continue
            _, text, trail = parts(written[index])
            if not (found := _SWAPPABLE[language].fullmatch(text)):
                continue
            after = "" if trail or index + 1 == len(written) else written[index + 1]
            after_tag = tagged[index + 1] if after else ""
            if language == "zh":
                if not (is_verb and _CHINESE_AUXILIARIES.fullmatch(text)):
                    yield (
                        index,
                        text,
                        (tag, str(min(len(text), 3)), after[:1] if after_tag[:1] == "u" else after_tag[:1]),
                    )
            elif not (is_abbreviation(text) or _ENGLISH_AUXILIARIES.fullmatch(f"{text} {after}")):
                before = written[index - 1].lower() if index else ""
                use = _verb_use(after, after_tag) if is_verb else _noun_use(before, tagged[index - 1])
                # The first letter decides between `a` and `an`.
                yield index, found[1], (tag, "vowel" if text[0] in "aeiouAEIOU" else "consonant", use)


def _verb_use(after: str, after_tag: str) -> str:
    """The preposition or particle that a verb takes, or whether it takes an object."""
    if after_tag in ("PRP", "PRF", "AVP", "TO0", "CJT"):
        return after_tag + parts(after)[1].lower()
    return "object" if after_tag[:2] in ("AT", "DP", "DT", "PN", "NN", "NP", "CR") else after_tag[:2]


def _noun_use(before: str, before_tag: str) -> str:
    """What stands before a noun shows whether it can be counted, or go without an article."""
    return before if before in ("a", "an") else before_tag[:2]
