"""What makes an answer distinct for coding, and which distinct answers are in a coder's random share."""

import hashlib
import unicodedata
from typing import NamedTuple

from stimuli.languages import Language

FULL_STOPS = ".。．۔।"


class Place(NamedTuple):
    """`key` orders the answers at random. `draw`, from 0 to 99, is independent of that order."""

    key: str
    draw: int


def coded_text(corrected: str, language: Language) -> str:
    """The text without what changes no category, but might tell a model from a person: case, spacing, a full stop."""
    folded = unicodedata.normalize("NFC", corrected).lower().replace("’", "'")
    return " ".join(folded.split()).rstrip(FULL_STOPS + " ")


def words(text: str, language: Language) -> list[str]:
    """The case-folded words that rules compare."""
    return [token for token in language.tokens(coded_text(text, language)) if any(map(str.isalnum, token))]


def place(seed: str, item: int, text: str) -> Place:
    """It depends on nothing else, so it stays the same as answers come in, and says nothing of who gave the text."""
    digest = hashlib.sha256(f"{seed}\n{item}\n{text}".encode()).hexdigest()
    return Place(digest[:20], int(digest[20:], 16) % 100)
