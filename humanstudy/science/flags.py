"""Signs of careless answering, for a researcher to review. A flag excludes nobody."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

FAST, REPEATED, PASTED, INATTENTIVE = "fast", "repeated", "pasted", "inattentive"

NETWORK_MS = 3_000
SHARE = 0.2
AT_LEAST = 3


class Limits(NamedTuple):
    """How fast an answer is too fast, and which share of equal answers is too many."""

    fast_ms: int = 2_000
    repeated_share: float = SHARE


USUAL_LIMITS = Limits()


class Answer(NamedTuple):
    text: str
    submit_ms: int | None
    server_ms: int | None
    pastes: int | None

    def is_faster_than(self, limit_ms: int) -> bool:
        """The server's clock cannot be cheated, and runs on over a reload. The browser's leaves out the network."""
        reported = limit_ms if self.submit_ms is None else self.submit_ms
        if self.server_ms is None:
            return reported < limit_ms
        return min(self.server_ms, max(reported, self.server_ms - NETWORK_MS)) < limit_ms


def flags(answers: Sequence[Answer], failed_checks: int, limits: Limits = USUAL_LIMITS) -> list[str]:
    """One person's flags, from their main trials and fillers.

    `fast`: a fifth of the answers came too fast. `repeated`: too many are one and the same text.
    Each needs at least three such answers. `pasted`: any paste. `inattentive`: any failed attention check.
    """
    texts = Counter(answer.text.strip().casefold() for answer in answers)
    raised = {
        FAST: sum(answer.is_faster_than(limits.fast_ms) for answer in answers) >= max(AT_LEAST, SHARE * len(answers)),
        REPEATED: max(texts.values(), default=0) >= max(AT_LEAST, limits.repeated_share * len(answers)),
        PASTED: any(answer.pastes for answer in answers),
        INATTENTIVE: failed_checks > 0,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]
