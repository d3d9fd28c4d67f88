"""Log lines that give away no participant's link or data, and no password."""

import logging
import re
import traceback
from typing import Any

from django.db import OperationalError

MASKS = {
    re.compile(r"(/[ps]/)[\w-]+"): r"\1…",
    re.compile(r"\?[\w%-]+=\S*"): "?…",
    re.compile(r"://[^/\s]*@"): "://…@",
}
# A traceback's line that names a source file. Its path may have a folder called `p`, and is no participant's link.
FRAME = re.compile(r'[ |]+File "[^"]+", line \d+, in \S+')
# Their messages describe the machine or the code. Any other may quote what somebody typed.
IMPERSONAL = (OSError, OperationalError, MemoryError, ImportError, AttributeError, NameError)
# What scores models never holds a participant's data.
SCORING = ("modelruns", "celery", "kombu")


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and not record.name.startswith(SCORING):
            record.exc_text = _without_values(record.exc_info[1])
        return "\n".join(_masked(line) for line in super().format(record).split("\n"))


def _masked(line: str) -> str:
    if FRAME.fullmatch(line):
        return line
    for secret, mask in MASKS.items():
        line = secret.sub(mask, line)
    return line


def _without_values(error: Any) -> str:
    """Where an exception and its cause were raised, and of what type they are."""
    if error is None:
        return ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    message = str(error).partition("\n")[0] if isinstance(error, IMPERSONAL) else "(message withheld)"
    cause = f"{_without_values(error.__cause__)}\n" if error.__cause__ else ""
    return f"{cause}Traceback (most recent call last):\n{frames}{type(error).__name__}: {message}"
