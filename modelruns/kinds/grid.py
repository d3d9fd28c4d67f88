"""The paper's full design: a deficit for every item, condition, window and seed of a grid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from statistics import mean
from typing import TYPE_CHECKING

from modelruns.kinds import RunKind
from modelruns.science.predictions import ItemScore
from modelruns.science.work import Cell, Work, grid_texts, seeds_of
from stimuli.science.design import RANDOM, SHUFFLED, WINDOW_ONLY, Design

if TYPE_CHECKING:
    from modelruns.science.scoring import Scorer

DEFAULT_SEEDS = 10


class Grid(RunKind):
    name = "grid"
    label = "A whole grid"
    reads_stored_prompts = False
    takes_distances_in_turn = True
    has_results = True
    has_deficits = True
    is_defined_by_its_set = True
    has_forecast = True
    # A study's results may be waiting for the other kinds, which are also far smaller.
    queue_order = 1
    most_items_at_once = None
    template = "modelruns/kinds/grid.html"

    def seeds(self, asked: int | None) -> int:
        return asked or DEFAULT_SEEDS

    def texts(self, work: Work, place: int) -> list[str]:
        return grid_texts(work.items[place].span, work.design, work.pool, work.request.seeds)

    def score(self, scorer: Scorer, work: Work, places: Iterable[int]) -> Iterator[ItemScore]:
        return scorer.score_grid(work, places)

    def predicted_cells(self, work: Work, place: int) -> Sequence[Cell]:
        return ()

    def prompts_per_item(self, design: Design, seeds: int) -> int:
        """`normal` and `window-only` are the same under every seed, and count once."""
        per_window = sum(len(seeds_of(condition, seeds)) for condition in design.conditions)
        return 1 + len(design.windows) * per_window

    def words_an_item(self, design: Design, seeds: int) -> float:
        return mean(_words(self.design_at(design, distance), seeds) for distance in design.distances)

    def design_at(self, design: Design, distance: int) -> Design:
        """Return the most that is scored of an item at this distance."""
        return design


def _words(design: Design, seeds: int) -> float:
    """A shuffled context shares a third of its words with those of the neighbouring windows."""
    in_windows = sum(design.windows)
    words: float = design.span
    if WINDOW_ONLY in design.conditions:
        words += in_windows
    if SHUFFLED in design.conditions:
        words += seeds * (design.span * (1 + 2 * len(design.windows)) + in_windows) / 3
    if RANDOM in design.conditions:
        words += seeds * (design.span + in_windows)
    return words
