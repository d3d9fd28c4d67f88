"""Log lines that give no participant's link away."""

import logging
import re

PERSONAL_LINK = re.compile(r"/p/[\w-]+")


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return PERSONAL_LINK.sub("/p/…", super().format(record))
