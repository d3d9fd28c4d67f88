"""The settings of a stimulus set, and the paper's experiments as presets of them."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from iwproject.errors import Refusal

NORMAL, WINDOW_ONLY, SHUFFLED, RANDOM = "normal", "window-only", "shuffled", "random"
DAMAGED = (WINDOW_ONLY, SHUFFLED, RANDOM)

MAX_SPAN = 2_000
MAX_ITEMS = 100_000
MAX_FROZEN_PROMPTS = 50_000


@dataclass(frozen=True)
class Design:
    """`items` is per distance. `conditions` are the damaged ones: `normal` is always there.

    A set `for_people` has its prompts frozen under seed 0; any other is a grid, which models score under
    many seeds.
    """

    distances: tuple[int, ...] = tuple(range(1, 21))
    windows: tuple[int, ...] = tuple(range(1, 21))
    conditions: tuple[str, ...] = DAMAGED
    items: int = 1_000
    span: int = 100
    for_people: bool = False
    start_at_sentence: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 2 <= self.span <= MAX_SPAN:
            raise Refusal(f"The span takes 2 to {MAX_SPAN:,} words.")
        if not 1 <= self.items <= MAX_ITEMS:
            raise Refusal(f"Ask for 1 to {MAX_ITEMS:,} items a distance.")
        for name in ("distances", "windows"):
            lengths = tuple(sorted(set(getattr(self, name))))
            if not lengths or lengths[0] < 1 or lengths[-1] >= self.span:
                raise Refusal(f"Give {name} from 1 to {self.span - 1}: the span has {self.span} words.")
            object.__setattr__(self, name, lengths)
        if not self.conditions or set(self.conditions) - set(DAMAGED):
            raise Refusal(f"Choose conditions among {', '.join(DAMAGED)}; normal is always there.")
        object.__setattr__(self, "conditions", tuple(name for name in DAMAGED if name in self.conditions))
        if self.for_people and self.items * len(self.distances) * self.prompts_per_item > MAX_FROZEN_PROMPTS:
            raise Refusal(f"A set for people holds at most {MAX_FROZEN_PROMPTS:,} prompts; ask for fewer items.")

    @property
    def prompts_per_item(self) -> int:
        """Under one seed."""
        return 1 + len(self.windows) * len(self.conditions)

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    @classmethod
    def from_json(cls, settings: dict[str, Any]) -> Self:
        return cls(**settings)


PRESETS = {
    "human": Design(distances=(10,), windows=(8, 9, 10, 11, 12), conditions=(RANDOM,), items=50, for_people=True),
    "exp1": Design(),
}
