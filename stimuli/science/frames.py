"""How a text uses each of its nouns and verbs, which is what a stand-in must be able to do too."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from stimuli.science import lac
from stimuli.science.boundaries import is_abbreviation
from stimuli.science.tagging import dictionary_tag
from stimuli.science.words import parts

Frame = tuple[str, ...]
_SPEECH_START = regex.compile(r"""[,:，：][“‘"'「]""")
_SPEECH_END = regex.compile(r"""[,?!][”’"']|[”’"'],""")


class Slot(NamedTuple):
    """A noun or verb: its place, the part of it to swap, and its frame, which is its tag and then ever finer uses."""

    place: int
    stem: str
    frame: Frame


def slots(written: Sequence[str], tagged: Sequence[str], language: str) -> Iterator[Slot]:
    """Uses are read within the stretches between punctuation marks, except that a verb may report the next or last."""
    leads, texts, trails = zip(*map(parts, written), strict=True)
    marks = [before + after for before, after in zip(("", *trails), (*leads, ""), strict=True)]
    ends = [end for end in range(1, len(texts) + 1) if trails[end - 1] or end == len(texts)]
    for start, end in pairwise([0, *ends]):
        for offset, stem, frame in _SLOTS[language](texts[start:end], tagged[start:end]):
            place, tag = start + offset, frame[0]
            follows = tag in ("VVD", "VVZ") and offset < 3 and _SPEECH_END.search(marks[start])
            precedes = tag[:2] in ("VV", "v") and _SPEECH_START.fullmatch(marks[place + 1])
            yield Slot(place, stem, (tag, "speech") if follows or precedes else frame)


def can_stand_in(slot: Slot, language: str) -> bool:
    """In English, a word as it is in mid-sentence; in Chinese, one on whose kind the dictionary agrees."""
    tag = slot.frame[0]
    if language == "en":
        return slot.stem.istitle() if tag == "NP0" else slot.stem.islower()
    listed = dictionary_tag(slot.stem, "x")
    return _SAME_KIND.get(listed, listed) in (("v", "vn") if tag[0] == "v" else (tag,))


# CLAWS5 tags carry number, tense and person, and give be, have, do and the modals tags of their own.
_ENGLISH_WORD = regex.compile(r"(\p{L}{2,}(?:-\p{L}+)*)(['’]s)?")
_ENGLISH_AUXILIARIES = regex.compile(r"(?i)(?:cannot|gonna|lets?|let['’]s)(?: .*)?|(?:going|got|used) to")
_NOUN_PHRASE = r"""(?>
    (?:PN[PIX]|EX0|SUB),
  | (?:(?:AT0|DPS|DT0|CRD|ORD|AV0|AJ.),)* (?:N[NP].,)+
  | (?:(?:AT0|DPS|DT0|CRD),)+ (?:AJ.,)*
)"""
# The tags after a verb, each with a comma; the first group that matches names its complement. SUB is I, he, she…
_COMPLEMENT = regex.compile(
    rf"""(?x) (?:AV0,|XX0,)*+ (?:
      (?P<clause> CJT | SUB | {_NOUN_PHRASE} (?:AV0,)* (?:V[BDH][BDZ]|VV[DZ]|VM0))
    | (?P<question> DTQ | AVQ | PNQ)
    | (?P<infinitive> TO0)
    | (?P<gerund> V.G, (?!NN))
    | (?P<particle_object> (?P<small>AVP), {_NOUN_PHRASE})
    | (?P<object_particle> {_NOUN_PHRASE} (?P<small>AVP))
    | (?P<object_infinitive> {_NOUN_PHRASE} TO0)
    | (?P<object_verb> {_NOUN_PHRASE} V.[IB])
    | (?P<two_objects> PNP, (?:AT0|DPS|DT0|AJ.|NN.|CJT|DTQ))
    | (?P<object> (?:V.[GN],)? {_NOUN_PHRASE})
    | (?P<linking> AJ. | VVN)
    | (?P<none> (?P<small>PRP|PRF|AVP)?)
    )"""
)
_SUBJECTS = {"i", "he", "she", "we", "they"}
_UNMARKED_PLURALS = {"people", "police", "cattle", "media"}
_COUNTING = {"a", "an", "one", "each", "every", "another"}


def _english(words: Sequence[str], tagged: Sequence[str]) -> Iterator[Slot]:
    """The slots of words that have no punctuation between them."""
    lower = [word.lower() for word in words]
    tagged = ["SUB" if word in _SUBJECTS else tag for word, tag in zip(lower, tagged, strict=True)]
    for place, tag in enumerate(tagged):
        found = tag[:2] in ("NN", "NP", "VV") and _ENGLISH_WORD.fullmatch(words[place])
        if found and not is_abbreviation(found[0]) and not _ENGLISH_AUXILIARIES.fullmatch(" ".join(lower[place:][:2])):
            use = _verb_use if tag[0] == "V" else _noun_use
            yield Slot(place, found[1], ("NN1",) if found[2] and tag != "NP0" else use(lower, tagged, place))


def _verb_use(words: Sequence[str], tagged: Sequence[str], place: int) -> Frame:
    """The voice, the complement, and the preposition or particle."""
    after = "".join(f"{tag}," for tag in tagged[place + 1 : place + 12])
    found, tag = _COMPLEMENT.match(after), tagged[place]
    small = words[place + 1 + after.count(",", 0, found.start("small"))] if found["small"] else ""
    before = [own[:2] for own in reversed(tagged[:place]) if own not in ("AV0", "XX0")]
    # The tagger takes `run` in `does not usually run` for a participle.
    if tag == "VVB" or (tag == "VVN" and before[:1] in (["VD"], ["VM"])):
        tag = "VVI"
    is_passive = tag == "VVN" and next((own for own in before if own[0] == "V"), "") != "VH"
    complement = next(name for name, text in found.groupdict().items() if text is not None and name != "small")
    return tag, "passive " * is_passive + complement, small


def _noun_use(words: Sequence[str], tagged: Sequence[str], place: int) -> Frame:
    """Whether a singular noun modifies another, must be countable, or must do without an article."""
    tag = "NN2" if words[place] in _UNMARKED_PLURALS else tagged[place]
    if tag in ("NN2", "NP0"):
        return (tag,)
    if tagged[place + 1 : place + 2] in (["NN0"], ["NN1"], ["NN2"]):
        return tag, "modifier"
    before = next((i for i in reversed(range(place)) if tagged[i][:2] not in ("AJ", "AV", "NN", "NP")), None)
    if before is not None and words[before] in _COUNTING:
        return tag, "counted"
    return (tag,) if before is not None and tagged[before] in ("AT0", "DPS", "DT0", "ORD") else (tag, "bare")


_SAME_KIND = {"nz": "n", "nw": "n", "nr": "PER", "ns": "LOC", "nt": "ORG"}
# These two nouns do the work of `when` and `who`.
_CHINESE_WORD = regex.compile(r"(?![时者]$)\p{Han}+")
# These are tagged as verbs too: copulas, modals, negations, coverbs and the complements of direction and result.
_CHINESE_AUXILIARIES = regex.compile(
    r"""(?x) .*是 | 为 | [没只还]?有 | 没 | 不.? | 无法? | [只才]?能够? | [将就]?会 | [需就只将想]?要 | 可以? | 可能
    | 应该? | 应当 | 该 | 愿意? | 敢 | 肯 | 必?须 | 得以? | 让 | 使得? | 令 | 叫 | 请 | 给 | 到 | 至 | 在 | 成 | 完 | 住
    | 掉 | 着 | 像 | [比例譬]?如 | 据说 | 用来 | 加以 | 在于 | 为主 | 为止 | 而言 | 来说
    | [上下进出回过起]?[来去] | [上下进出回过起开]"""
)
_ASPECTS = {"了", "着", "过"}


def _chinese(words: Sequence[str], tagged: Sequence[str]) -> Iterator[Slot]:
    """A stand-in has as many characters, since one that has a single character is often no word by itself."""
    for place, (word, tag) in enumerate(zip(words, tagged, strict=True)):
        # The network errs most on old prose and on words cut wrongly, so jieba's dictionary has a veto.
        if _CHINESE_WORD.fullmatch(word) and dictionary_tag(word, "n" if tag.isupper() else "x")[0] in "nv":
            length = min(len(word), 4)
            is_adverb = place + 1 < len(words) and words[place + 1][0] == "地" and tagged[place + 1] in ("u", "phrase")
            if tag in lac.NOUNS:
                yield Slot(place, word, (_SAME_KIND.get(tag, tag), str(length)))
            elif tag == "v" and not _CHINESE_AUXILIARIES.fullmatch(word) and not is_adverb:
                complement, particle = _chinese_verb_use(words, tagged, place)
                yield Slot(place, word, (tag, f"{length} {complement}", particle))


def _chinese_verb_use(words: Sequence[str], tagged: Sequence[str], place: int) -> tuple[str, str]:
    """The complement, and the particle or preposition that follows."""
    aspect = "".join(_ASPECTS.intersection(words[place + 1 : place + 2]))
    after = place + 1 + bool(aspect)
    if {"被", "把", "所"}.intersection(words[max(0, place - 3) : place]):
        return "fronted object", aspect
    if after == len(words) or tagged[after] in ("xc", "c"):
        return "none", aspect
    if tagged[after] in ("u", "p", "f") or _CHINESE_AUXILIARIES.fullmatch(words[after]):
        return "none", aspect or words[after]
    return "clause" if tagged[after] in ("v", "d", "ad", "vd") else "object", aspect


_SLOTS = {"en": _english, "zh": _chinese}
