"""Signs of careless answering, for a researcher to review. A flag excludes nobody."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

FAST, REPEATED, PASTED, INATTENTIVE = "fast", "repeated", "pasted", "inattentive"

FAST_MS = 2_000
NETWORK_MS = 3_000
SHARE = 0.2
AT_LEAST = 3


class Answer(NamedTuple):
    text: str
    submit_ms: int | None
    server_ms: int | None
    pastes: int | None

    @property
    def is_fast(self) -> bool:
        """The server's clock cannot be cheated, and runs on over a reload. The browser's leaves out the network."""
        reported = FAST_MS if self.submit_ms is None else self.submit_ms
        if self.server_ms is None:
            return reported < FAST_MS
        return min(self.server_ms, max(reported, self.server_ms - NETWORK_MS)) < FAST_MS


def flags(answers: Sequence[Answer], failed_checks: int) -> list[str]:
    """One person's flags, from their main trials.

    `fast`: a fifth of the answers came within two seconds. `repeated`: a fifth are one and the same text.
    Each needs at least three such answers. `pasted`: any paste. `inattentive`: any failed attention check.
    """
    many = max(AT_LEAST, SHARE * len(answers))
    texts = Counter(answer.text.strip().casefold() for answer in answers)
    raised = {
        FAST: sum(answer.is_fast for answer in answers) >= many,
        REPEATED: max(texts.values(), default=0) >= many,
        PASTED: any(answer.pastes for answer in answers),
        INATTENTIVE: failed_checks > 0,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]
