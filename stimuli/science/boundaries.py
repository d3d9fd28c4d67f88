"""Where sentences and clauses end. A doubtful stop is no boundary: a lost item costs less than a wrong one."""

from collections.abc import Collection, Sequence

import regex

from stimuli.science.words import Word

# 》 closes a title, and a question in a title ends no sentence.
_CLOSERS = r"""(?: ?[)\]}”’"'»›）］】」』〕〉＂＇])*"""
_MARKER = regex.compile(rf"(?<![.!?。！？｡])[.!?。！？｡]+{_CLOSERS}$")
_ELLIPSIS = regex.compile(r"\. ?\.|… ?\.")
_DOTTED = regex.compile(r"(?:^|\P{L})\p{L}$|\p{L}\.\p{L}{1,2}$")
_LAST_PIECE = regex.compile(r"(?r)\p{L}*$")
_HAN_END = regex.compile(r"\p{Han}$")

_ABBREVIATIONS = frozenset(
    """
    Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Rev Revd Fr Sr Jr St Ste Sts Hon Rt Esq Pres Gov Sen Sens Rep Reps
    Gen Col Maj Capt Cpt Lt Lieut Sgt Cpl Pvt Pte Adm Cmdr Cdr Brig Supt Insp Det Atty Amb Sec Msgr Ven Bvt Proc
    Inc Ltd Co Corp Bros Dept Univ Assn Ave Blvd Rd Mt Mts Ft Pt No Nos Vol Vols Fig Figs Op Ch Chap Eq Ed Eds
    Jan Feb Apr Jun Jul Aug Sep Sept Oct Nov Dec Calif Fla Wm Geo Chas Thos Jas Jos
    vs etc viz cf ca approx al pp vol vols fig ed eds ch op trans lit esp incl est fl ft sq mi lb lbs oz hr sp spp var
    """.split()  # noqa: SIM905
)


def sentence_marker(words: Sequence[Word], index: int, language: str) -> str:
    """The stop after `words[index]` with its closing quotes and brackets, or "" if no sentence ends there."""
    word = words[index]
    marker = _MARKER.search(word.trail) if word.trail else None
    if not marker:
        return ""
    stop = marker[0]
    if stop[0] == "." and _ELLIPSIS.search(word.trail):
        return ""
    if language == "zh":
        # A half-width stop also numbers lists and parts foreign names, so only a text without 。 ends sentences in it.
        doubtful = stop[0] == "." and (not _HAN_END.search(word.text) or _uses_full_stop(words, index))
        return "" if doubtful else stop
    if word.trail[0] == "." and is_abbreviation(word.text):
        return ""
    return "" if index + 1 < len(words) and words[index + 1].text[0].islower() else stop


def comma_marker(words: Sequence[Word], index: int, conjunctions: Collection[str]) -> str:
    """The comma after `words[index]` if a conjunction follows it, else ""."""
    word = words[index]
    if word.trail.endswith((",", "，")) and not word.ends_line and words[index + 1].text in conjunctions:
        return word.trail[-1]
    return ""


def is_abbreviation(text: str) -> bool:
    """Also an initial, `U.S` or `Ph.D`."""
    last = _LAST_PIECE.search(text)[0]
    if last in _ABBREVIATIONS or (last.isupper() and last.capitalize() in _ABBREVIATIONS):
        return True
    return bool(_DOTTED.search(text)) and not regex.search(r"['’\d]\p{Ll}$", text)


def _uses_full_stop(words: Sequence[Word], index: int) -> bool:
    return any("。" in word.trail for word in words[max(0, index - 200) : index + 200])
