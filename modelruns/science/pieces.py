"""Tokenizing piece by piece. An item's hundreds of prompts are made of the same words, so each is looked up once."""

import re
from array import array
from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import accumulate
from typing import Any

MAX_KEPT = 200_000
_CLAUSE_END = re.compile("[，。](?<=[一-龥].)")
_AWKWARD = (
    "In 1999 12 of the \"ships\" - it's said 's odd... (Café) sank. A 3 . 4 他说，走吧。”好，。a, b <|endoftext|>"
)


def cut(text: str) -> list[str]:
    """Before each space, and before a Chinese stop or comma after a character. Other spacing keeps a text whole."""
    if "  " in text or not text.isprintable() or text != text.strip():
        return [text]
    # A null character marks each cut. A printable text has none of its own.
    if "，" in text:
        text = _CLAUSE_END.sub("\0\\g<0>", text)
    return text.replace(" ", "\0 ").split("\0")


class Pieces(dict[str, bytes]):
    def __init__(self, backend: Any) -> None:
        self.backend = deepcopy(backend)
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True

    def __missing__(self, piece: str) -> bytes:
        if len(self) > MAX_KEPT:
            self.clear()
        return self.setdefault(piece, array("i", self.backend.encode(piece, add_special_tokens=False).ids).tobytes())

    def encode(self, text: str) -> array:
        return array("i", b"".join(map(self.__getitem__, cut(text))))


def for_tokenizer(tokenizer: Any, whole: Callable[[Sequence[str]], list[list[int]]]) -> Pieces | None:
    """Return a piecewise encoder, if it gives the tokens that `whole` gives.

    The tokenizer must cut a text wherever we do before it looks anything up, since no token then spans two pieces.
    """
    backend = getattr(tokenizer, "backend_tokenizer", None)
    pre_tokenizer = getattr(backend, "pre_tokenizer", None)
    if not pre_tokenizer:
        return None
    added = [token for token in tokenizer.added_tokens_decoder.values() if not token.special]
    if any(token.rstrip or len(cut(token.content)) > 1 for token in added):
        return None

    their_cuts = {position for _, span in pre_tokenizer.pre_tokenize_str(_AWKWARD) for position in span}
    our_cuts = set(accumulate((len(piece) for piece in cut(_AWKWARD)[:-1]), initial=0))
    if not our_cuts <= their_cuts:
        return None
    pieces = Pieces(backend)
    if list(pieces.encode(_AWKWARD)) != whole([_AWKWARD])[0]:
        return None
    return pieces
