"""What makes an answer distinct for coding, and which distinct answers are in a coder's random share."""

import hashlib
from typing import NamedTuple

from stimuli.languages import Language

FULL_STOPS_AND_COMMAS = ".。۔।,，、،"
WITHOUT_QUOTES = str.maketrans("", "", '"“”„«»「」『』')


class Place(NamedTuple):
    """`key` orders the answers at random. `draw`, from 0 to 99, is independent of that order."""

    key: str
    draw: int


def coded_text(corrected: str, language: Language) -> str:
    """The text without what changes no category, but might tell a model from a person.

    That is its case, spacing, double quotation marks and final full stop or comma.
    """
    return " ".join(language.normalized(corrected).translate(WITHOUT_QUOTES).split()).rstrip(
        FULL_STOPS_AND_COMMAS + " "
    )


def place(seed: str, item: int, text: str) -> Place:
    """It depends on nothing else, so it stays the same as answers come in, and says nothing of who gave the text."""
    digest = hashlib.sha256(f"{seed}\n{item}\n{text}".encode()).hexdigest()
    return Place(digest[:20], int(digest[20:], 16) % 100)
