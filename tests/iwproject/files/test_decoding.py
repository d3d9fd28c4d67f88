"""Finding the encoding of a long file."""

import pytest

from iwproject.errors import Refusal
from iwproject.files import decoding

PLAIN = "Only plain letters stand in the first part of this file. " * 20_000
CHINESE = "雨下了一上午还没有停，所以她出门之前特意带上了一把雨伞。" * 20
WESTERN = "She said “café” twice — and left. " * 20


@pytest.mark.parametrize(("text", "encoding"), [(CHINESE, "gb18030"), (CHINESE, "utf-8"), (WESTERN, "cp1252")])
def test_text_is_read_however_late_it_leaves_ascii(text, encoding):
    data = (PLAIN + text).encode(encoding)
    assert decoding.decode(data, "a.txt", decoding.suggested(data)).removeprefix(PLAIN) == text


def test_a_damaged_byte_far_into_utf_8_is_refused():
    data = (WESTERN + PLAIN).encode() + b"\xff"
    with pytest.raises(Refusal, match="not text in UTF-8"):
        decoding.decode(data, "a.txt", decoding.suggested(data))
