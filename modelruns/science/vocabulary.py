"""A model's tokenizer: from text to tokens, and from tokens to the bytes that they write."""

import json
import re
from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from iwproject.errors import Refusal
from modelruns.science import pieces
from stimuli.languages.chinese import HAN

# What special tokens and rows beyond the vocabulary write: it ends a word and starts none.
STOP = b"\0"

_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
# Byte-level vocabularies write a visible byte as its Latin-1 character, and the others as U+0100 onward.
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE} | {
    chr(0x100 + rank): byte for rank, byte in enumerate(sorted(set(range(0x100)) - set(_VISIBLE)))
}


class Vocabulary:
    def __init__(self, tokenizer: Any, rows: int, model: str) -> None:
        """`rows` is the width of the model's predictions, which may exceed the tokenizer's size."""
        self.tokenizer = tokenizer
        self.rows = rows
        self.model = model
        self.unknown = tokenizer.unk_token_id
        # Some tokenizers close a text with a token too, which a prompt must not have.
        marked = tokenizer("a", return_special_tokens_mask=True)
        if all(marked["special_tokens_mask"]) or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise Refusal("{model} comes without a tokenizer.", model=model)
        self.start = marked["input_ids"][: marked["special_tokens_mask"].index(0)]
        self._pieces = pieces.for_tokenizer(tokenizer, self._whole)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """With the start token that the tokenizer adds by itself. `[SEP]` in a text is just text."""
        return [tokens.tolist() for tokens in self.packed(texts)]

    def packed(self, texts: Sequence[str]) -> list[array]:
        """The same as arrays, which are sorted and joined without a Python object for each token."""
        start = array("i", self.start)
        if self._pieces is None:
            return [start + array("i", tokens) for tokens in self._whole(texts)]
        return [start + self._pieces.encode(text) for text in texts]

    def chat(self, messages: list[dict[str, str]]) -> list[int]:
        """The messages in the model's chat template, up to where its reply begins."""
        if not self.tokenizer.chat_template:
            raise Refusal("{model} has no chat template, so it cannot be given instructions.", model=self.model)
        special = (token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special)
        for token in special:
            if any(token in message["content"] for message in messages):
                raise Refusal(
                    "A text holds {token}, which {model} would take for a command.", token=token, model=self.model
                )
        # A template that can ask for reasoning before the reply takes this option, and the others pass over it.
        text = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        return self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def _whole(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self.tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        return encoded["input_ids"]

    @cached_property
    def spellings(self) -> list[bytes]:
        """The UTF-8 bytes that each row adds to a text; they may be part of a character."""
        backend = getattr(self.tokenizer, "backend_tokenizer", None)
        decoder = json.dumps(json.loads(backend.to_str())["decoder"]) if backend else ""
        spell = _byte_level if "ByteLevel" in decoder else _word_piece if "WordPiece" in decoder else _sentence_piece
        added = dict(self.tokenizer.added_tokens_decoder.items())
        spellings = [STOP] * self.rows
        for token, row in self.tokenizer.get_vocab().items():
            if row < self.rows:
                spellings[row] = (
                    STOP
                    if row in added and added[row].special
                    else (token.encode() if row in added else spell(token)) or STOP
                )

        probe = self.encode(["the end of it"])[0][len(self.start) :]
        if self.unknown not in probe and b"".join(spellings[row] for row in probe).strip() != b"the end of it":
            raise Refusal("The tokens of {model} cannot be read as text, so it can score grids only.", model=self.model)
        return spellings


def _byte_level(token: str) -> bytes:
    return bytes(_BYTE_OF.get(character, 0) for character in token)


def _word_piece(token: str) -> bytes:
    if re.fullmatch(r"\[\w+]", token):
        return STOP
    if token.startswith("##") or HAN.match(token):
        return token.removeprefix("##").encode()
    return b" " + token.encode()


def _sentence_piece(token: str) -> bytes:
    if re.fullmatch("<0x[0-9A-F]{2}>", token):
        return bytes.fromhex(token[3:5])
    return token.replace("▁", " ").encode()
