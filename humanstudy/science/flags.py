"""Signs of careless answering, for a researcher to review. A flag excludes nobody."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

FAST, REPEATED, PASTED, INATTENTIVE = "fast", "repeated", "pasted", "inattentive"

FAST_MS = 2_000
SHARE = 0.2
AT_LEAST = 3


class Answer(NamedTuple):
    text: str
    submit_ms: int | None
    pastes: int | None


def flags(answers: Sequence[Answer], failed_checks: int) -> list[str]:
    """One person's flags, from their main trials.

    `fast`: a fifth of the answers came within two seconds. `repeated`: a fifth are one and the same text.
    Each needs at least three such answers. `pasted`: any paste. `inattentive`: any failed attention check.
    """
    many = max(AT_LEAST, SHARE * len(answers))
    texts = Counter(answer.text.strip().casefold() for answer in answers)
    raised = {
        FAST: sum(answer.submit_ms is not None and answer.submit_ms < FAST_MS for answer in answers) >= many,
        REPEATED: max(texts.values(), default=0) >= many,
        PASTED: any(answer.pastes for answer in answers),
        INATTENTIVE: failed_checks > 0,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]
