"""A reference model's probabilities of answers, and the spellings that share them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import chain

import numpy as np

# Unicode's unified and compatibility ideographs.
HAN_BLOCKS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x323B0))
# By item and unit: its probability after the intact text, and after the set's shortest window.
Probabilities = Mapping[int, Mapping[str, tuple[float, float]]]


class Reference:
    """Spellings that were merged share their probability."""

    def __init__(self, probabilities: Probabilities, spellings: Mapping[str, str]) -> None:
        self.probabilities = probabilities
        self.alike = alike(spellings)

    def probabilities_of(self, item: int, unit: str) -> tuple[float, float] | None:
        """After the intact and the damaged text, summed over the units that count as the same."""
        known = self.probabilities.get(item, {})
        found = [known[one] for one in self.alike.get(unit, [unit]) if one in known]
        if not found:
            return None
        intact, damaged = np.sum(found, axis=0).tolist()
        return intact, damaged


def alike(spellings: Mapping[str, str]) -> dict[str, list[str]]:
    """Each merged unit's whole group."""
    groups = defaultdict(list)
    for unit in sorted({*spellings, *spellings.values()}):
        groups[spellings.get(unit, unit)].append(unit)
    return {unit: group for group in groups.values() for unit in group}


def merges(spellings: Mapping[str, str], *, fold_traditional: bool) -> Mapping[str, str]:
    """The unit that each variant counts as: the owner's `spellings` and then, if asked, the simplified character."""
    if not fold_traditional:
        return spellings
    simplified = _simplified()
    return simplified | {variant: simplified.get(kept, kept) for variant, kept in spellings.items()}


@cache
def _simplified() -> dict[str, str]:
    """The simplified form of every traditional character that has one."""
    import opencc

    characters = [chr(code) for code in chain(*HAN_BLOCKS)]
    # One to a line, so that no two are read as a phrase.
    converted = opencc.OpenCC("t2s").convert("\n".join(characters)).split("\n")
    return {one: simple for one, simple in zip(characters, converted, strict=True) if one != simple}
