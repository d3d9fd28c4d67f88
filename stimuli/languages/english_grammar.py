"""English abbreviations, parts of speech (HanTa's CLAWS5 tags), and how a text uses each noun and verb."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import regex

from stimuli.science.words import Frame, Slot, parts, pieces

_DOTTED = regex.compile(r"(?:^|\P{L})\p{L}$|\p{L}\.\p{L}{1,2}$")
_LAST_PIECE = regex.compile(r"(?r)\p{L}*$")
_ABBREVIATIONS = frozenset(
    """
    Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Rev Revd Fr Sr Jr St Ste Sts Hon Rt Esq Pres Gov Sen Sens Rep Reps
    Gen Col Maj Capt Cpt Lt Lieut Sgt Cpl Pvt Pte Adm Cmdr Cdr Brig Supt Insp Det Atty Amb Sec Msgr Ven Bvt Proc
    Inc Ltd Co Corp Bros Dept Univ Assn Ave Blvd Rd Mt Mts Ft Pt No Nos Vol Vols Fig Figs Op Ch Chap Eq Ed Eds
    Jan Feb Apr Jun Jul Aug Sep Sept Oct Nov Dec Calif Fla Wm Geo Chas Thos Jas Jos
    vs etc viz cf ca approx al pp vol vols fig ed eds ch op trans lit esp incl est fl ft sq mi lb lbs oz hr sp spp var
    """.split()  # noqa: SIM905
)
# CLAWS5 tags carry number, tense and person, and give be, have, do and the modals tags of their own.
_WORD = regex.compile(r"(\p{L}{2,}(?:-\p{L}+)*)(['’]s)?")
_AUXILIARIES = regex.compile(r"(?i)(?:cannot|gonna|lets?|let['’]s)(?: .*)?|(?:going|got|used) to")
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
    | (?P<particle_object> (?P<particle>AVP), {_NOUN_PHRASE})
    | (?P<object_particle> {_NOUN_PHRASE} (?P<particle>AVP))
    | (?P<object_infinitive> {_NOUN_PHRASE} TO0)
    | (?P<object_verb> {_NOUN_PHRASE} V.[IB])
    | (?P<two_objects> PNP, (?:AT0|DPS|DT0|AJ.|NN.|CJT|DTQ))
    | (?P<object> (?:V.[GN],)? {_NOUN_PHRASE})
    | (?P<linking> AJ. | VVN)
    | (?P<none> (?P<particle>PRP|PRF|AVP)?)
    )"""
)
_SUBJECTS = {"i", "he", "she", "we", "they"}
_UNMARKED_PLURALS = {"people", "police", "cattle", "media"}
_COUNTING = {"a", "an", "one", "each", "every", "another"}


def is_abbreviation(text: str) -> bool:
    """Whether a word, without its final stop, is a listed abbreviation, an initial, or dotted like `Ph.D`."""
    last = _LAST_PIECE.search(text)[0]
    if last in _ABBREVIATIONS or (last.isupper() and last.capitalize() in _ABBREVIATIONS):
        return True
    return bool(_DOTTED.search(text)) and not regex.search(r"['’\d]\p{Ll}$", text)


def tags(texts: Sequence[Sequence[str]]) -> list[list[str]]:
    return [[tag for sentence in pieces(written, ".!?") for tag in _tags(sentence)] for written in texts]


@lru_cache(maxsize=100_000)
def _tags(sentence: tuple[str, ...]) -> list[str]:
    tokens: list[str] = []
    places = []
    for word in sentence:
        _, text, trail = parts(word)
        stem, apostrophe, clitic = text.replace("’", "'").partition("'")
        places.append(len(tokens))
        if clitic == "t" and len(stem) > 1:
            tokens += [stem[:-1], "n't"]
        elif clitic:
            tokens += [stem, apostrophe + clitic]
        else:
            tokens.append(text)
        tokens += [mark for mark in trail if mark in ".,;:!?"][:1]
    # The tagger's time grows with the square of a word's length.
    tagged = _tagger().tag_sent([token[-30:] for token in tokens], taglevel=0)
    return [tagged[place] for place in places]


@cache
def _tagger() -> Any:
    from HanTa import HanoverTagger

    tagger = HanoverTagger.HanoverTagger("morphmodel_en.pgz")
    tagger.analyze_forward = cache(tagger.analyze_forward)  # Most of its time goes to rare words that recur.
    return tagger


def can_stand_in(slot: Slot) -> bool:
    """Only a word that is capitalized as it would be in mid-sentence may replace another."""
    return slot.stem.istitle() if slot.frame[0] == "NP0" else slot.stem.islower()


def slots(words: Sequence[str], tagged: Sequence[str]) -> Iterator[Slot]:
    lower = [word.lower() for word in words]
    tagged = ["SUB" if word in _SUBJECTS else tag for word, tag in zip(lower, tagged, strict=True)]
    for place, tag in enumerate(tagged):
        if tag[:2] not in ("NN", "NP", "VV"):
            continue
        found = _WORD.fullmatch(words[place])
        with_next_word = " ".join(lower[place : place + 2])
        if not found or is_abbreviation(found[0]) or _AUXILIARIES.fullmatch(with_next_word):
            continue
        stem, possessive = found.groups()
        if possessive and tag != "NP0":
            yield Slot(place, stem, ("NN1",))
        elif tag[0] == "V":
            yield Slot(place, stem, _verb_use(lower, tagged, place))
        else:
            yield Slot(place, stem, _noun_use(lower, tagged, place))


def _verb_use(words: Sequence[str], tagged: Sequence[str], place: int) -> Frame:
    """The voice, the complement, and the preposition or particle."""
    after = "".join(f"{tag}," for tag in tagged[place + 1 : place + 12])
    found = _COMPLEMENT.match(after)
    tag = tagged[place]
    particle = ""
    if found["particle"]:
        words_between = after.count(",", 0, found.start("particle"))
        particle = words[place + 1 + words_between]
    # The kinds of the words before the verb, nearest first, without adverbs and negations.
    before = [earlier[:2] for earlier in reversed(tagged[:place]) if earlier not in ("AV0", "XX0")]
    # The tagger takes `run` in `does not usually run` for a participle.
    if tag == "VVB" or (tag == "VVN" and before[:1] in (["VD"], ["VM"])):
        tag = "VVI"
    previous_verb = next((kind for kind in before if kind[0] == "V"), "")
    complement = next(name for name, text in found.groupdict().items() if text is not None and name != "particle")
    # A past participle is passive unless it follows a form of `have`.
    if tag == "VVN" and previous_verb != "VH":
        complement = f"passive {complement}"
    return tag, complement, particle


def _noun_use(words: Sequence[str], tagged: Sequence[str], place: int) -> Frame:
    """Whether a singular noun modifies another, must be countable, or must do without an article."""
    tag = "NN2" if words[place] in _UNMARKED_PLURALS else tagged[place]
    if tag in ("NN2", "NP0"):
        return (tag,)
    if tagged[place + 1 : place + 2] in (["NN0"], ["NN1"], ["NN2"]):
        return tag, "modifier"
    before = next((i for i in reversed(range(place)) if tagged[i][:2] not in ("AJ", "AV", "NN", "NP")), None)
    if before is None:
        return tag, "bare"
    if words[before] in _COUNTING:
        return tag, "counted"
    has_determiner = tagged[before] in ("AT0", "DPS", "DT0", "ORD")
    return (tag,) if has_determiner else (tag, "bare")
