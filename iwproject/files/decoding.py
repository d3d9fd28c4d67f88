"""Turning bytes into text."""

import re

import chardet

from iwproject.errors import Refusal

WESTERN = "cp1252"
OFFERED = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "gb18030": "GB18030, GBK",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
    **{f"cp{number}": f"Windows-{number}" for number in range(1250, 1259)},
    "mac_roman": "Mac Roman",
}
SAMPLE = 200_000
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
# The quotes, signs and accented letters of Chinese Windows. chardet takes English that has them for Western.
_GBK_SIGNS = re.compile(rb"\xa1[\xa4-\xbe\xe3-\xe5]|\xa2\xe3|\xa3[\xa1-\xbf]|\xa8[\x40-\x5c\xa1-\xba]")


def suggested(data: bytes, code_page: str = WESTERN) -> str:
    """`code_page` is what Windows uses for the texts' language."""
    if not (first := _BEYOND_ASCII.search(data)):
        return "utf-8"
    sample = data[max(0, first.start() - 1_000) :][:SAMPLE]
    among = ["utf-8", "utf-8-sig", "utf-16", code_page, *["gb18030"] * (code_page == WESTERN)]
    found = chardet.detect(sample, include_encodings=among, no_match_encoding=code_page, compat_names=False)["encoding"]
    found = (found or "utf-8").removesuffix("-sig")
    return "gb18030" if found == WESTERN and _GBK_SIGNS.search(sample) else found


def decode(data: bytes, name: str, encoding: str) -> str:
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except UnicodeError:
        text = None
    if text is None or text[:100].count("\0") > 10:
        raise Refusal("{name} is not text in {encoding}; save it as UTF-8.", name=name, encoding=OFFERED[encoding])
    return text
