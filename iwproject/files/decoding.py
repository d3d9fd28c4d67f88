"""Turning bytes into text."""

import re

import chardet

from iwproject.errors import Refusal

WESTERN = "cp1252"
CHINESE = "gb18030"
OFFERED = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    CHINESE: "GB18030, GBK",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
    **{f"cp{number}": f"Windows-{number}" for number in range(1250, 1259)},
    "mac_roman": "Mac Roman",
}
SAMPLE = 200_000
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")


def suggested(data: bytes, code_page: str = WESTERN) -> str:
    """The encoding that chardet finds. `code_page` is the one that Windows uses for the text's language."""
    # The sample starts where the encodings begin to differ, which in English may be far into the file.
    first = _BEYOND_ASCII.search(data)
    if first is None:
        return "utf-8"
    start = max(0, first.start() - 1_000)
    candidates = ["utf-8", "utf-8-sig", "utf-16", code_page]
    if code_page == WESTERN:
        # This is also the default for files whose language is not known, and those are often Chinese.
        candidates.append(CHINESE)
    result = chardet.detect(
        data[start : start + SAMPLE], include_encodings=candidates, no_match_encoding=code_page, compat_names=False
    )
    # chardet names no encoding for binary data, which `decode` then refuses.
    return (result["encoding"] or "utf-8").removesuffix("-sig")


def decode(data: bytes, name: str, encoding: str) -> str:
    """The text without its byte-order mark. `name` is what a refusal calls the file."""
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except LookupError as error:
        raise Refusal("There is no encoding named “{encoding}”.", encoding=encoding) from error
    except UnicodeError as error:
        raise _not_text(name, encoding) from error
    # Null characters are valid in every encoding, but only binary data or misread UTF-16 has this many.
    if text[:100].count("\0") > 10:
        raise _not_text(name, encoding)
    return text


def _not_text(name: str, encoding: str) -> Refusal:
    return Refusal(
        "{name} is not text in {encoding}; choose its encoding, or save it as UTF-8.",
        name=name,
        encoding=OFFERED.get(encoding, encoding),
    )
