"""A reference model's probabilities of answers."""

from collections import defaultdict
from collections.abc import Callable, Mapping

# By item and unit: its probability after the intact text, and after the set's shortest window.
Probabilities = Mapping[int, Mapping[str, tuple[float, float]]]


class Reference:
    """Units that `counted_as` makes equal, such as two spellings of a word, share their probability."""

    def __init__(self, probabilities: Probabilities, counted_as: Callable[[str], str]) -> None:
        self.counted_as = counted_as
        self.summed: dict[int, dict[str, tuple[float, float]]] = defaultdict(dict)
        for item, known in probabilities.items():
            for unit, (intact, damaged) in sorted(known.items()):
                counted = counted_as(unit)
                intact_so_far, damaged_so_far = self.summed[item].get(counted, (0.0, 0.0))
                self.summed[item][counted] = intact_so_far + intact, damaged_so_far + damaged

    def probabilities_of(self, item: int, unit: str) -> tuple[float, float] | None:
        """After the intact and the damaged text, summed over the units that count as the same."""
        return self.summed[item].get(self.counted_as(unit))
