"""The planner: which design reaches 80% power for the least money."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from analysis import cache as store
from analysis import needed_runs
from analysis.science import boundary
from analysis.science.cells import Codes
from analysis.science.comparison import Row
from analysis.science.matching import Respondent
from analysis.science.power import Simulator, StandIn
from humanstudy import money
from humanstudy.models import Study
from humanstudy.science import lists
from humanstudy.studies import create_study
from iwproject.actions import Actor
from iwproject.errors import Refusal
from modelruns import results
from modelruns.models import Run
from stimuli import sets
from stimuli.models import StimulusSet
from stimuli.science.design import RANDOM

WANTED_POWER = 0.8
ANSWERS_A_CELL = (3, 5, 10, 20, 40, 80)
BLOCKS = (1, 2, 4, 6, 8, 12, 16)
MAX_PARTICIPANTS = 20_000
STATISTICS = ("step", "drop")


def plan(
    actor: Actor,
    stimuli: StimulusSet,
    model: str,
    *,
    participants: int | None = None,
    statistic: str = "step",
    control: bool = False,
) -> dict[str, Any]:
    """The set's own design at that size, other designs, and the cheapest that has the power for `statistic`.

    A `control` distance that the set lacks is drawn and scored first.
    """
    design = stimuli.design
    crossed = boundary.crossed(design.windows, [d for d, count in sets.found(stimuli).items() if count > 1])
    if not (stimuli.for_people and crossed):
        raise Refusal("The planner needs a set for people, with a window on either side of its distance.")
    cells = len(design.windows) * (1 + len(design.conditions))
    trials, size, list_count = lists.balance(stimuli.items.count(), cells, None, participants)
    if size > MAX_PARTICIPANTS:
        raise Refusal("The planner goes up to {most:,} participants.", most=MAX_PARTICIPANTS)

    answers = size // list_count
    samples = answers * len(design.windows) if stimuli.is_sampled else 0
    runs = [needed_runs.scored(stimuli, model, samples=samples)]
    if control and all(abs(distance - crossed[0]) < 2 for distance in design.distances):
        runs.append(needed_runs.scored(_control_set(actor, stimuli, crossed[0]), model))
    inputs = store.digest([(run.pk, run.stimuli.digest) for run in runs], size, statistic)
    return store.kept(
        f"plan {inputs}",
        inputs,
        lambda: Planner(runs, crossed[0]).content(trials, size, answers, statistic) | {"key": inputs},
    )


def frontier(options: list[Row], statistic: str) -> list[Row]:
    """The options that have more power than every cheaper one, up to near certainty."""
    power = f"power_{statistic}"
    best: list[Row] = []
    for option in sorted((o for o in options if power in o), key=lambda o: (o["cost"], -o[power])):
        if not best or min(option[power], 0.95) > best[-1][power]:
            best.append(option)
    return best


def stored(key: str) -> dict[str, Any] | None:
    return store.latest(f"plan {key}")[1]


def _condition(stimuli: StimulusSet) -> str:
    return RANDOM if RANDOM in stimuli.design.conditions else stimuli.design.conditions[0]


def _control_set(actor: Actor, stimuli: StimulusSet, at: int) -> StimulusSet:
    """Items whose sentence began well before the longer window."""
    design = replace(stimuli.design, distances=(at + 3,), windows=(at - 1, at + 1), conditions=(_condition(stimuli),))
    return sets.find_or_make(actor, f"{stimuli.name} (control)", stimuli.corpus, stimuli.preset, design)


class Planner:
    def __init__(self, runs: list[Run], at: int) -> None:
        self.runs, self.stimuli, self.at = runs, runs[0].stimuli, at
        self.condition, self.currency = _condition(self.stimuli), self.stimuli.language_rules.currency
        self.stand_ins: dict[int, StandIn] = {}
        for run in runs:
            model = Respondent(results.predictions(run), Codes())
            for number, distance in run.stimuli.items.values_list("number", "distance"):
                self.stand_ins.setdefault(distance, StandIn(model, [])).items.append(number)
        self.controls = [distance for distance in self.stand_ins if abs(distance - at) > 1]
        self.most_answers = min(run.samples for run in runs) if self.stimuli.is_sampled else MAX_PARTICIPANTS

    def content(self, trials: int, size: int, answers: int, statistic: str) -> dict[str, Any]:
        options = list(self._options(statistic))
        powerful = [option for option in options if option[f"power_{statistic}"] >= WANTED_POWER]
        able = [option for option in powerful if option[f"expected_{statistic}"] > 0]
        best = min(able, key=lambda option: (option["cost"], -option[f"power_{statistic}"]), default=None)
        for option in options:
            option["recommended"] = option is best
        return (
            {"power_drop": None, "power_step": None}
            | self._as_drawn(trials, size, answers)
            | {
                "stimuli": self.stimuli.name,
                "model": self.runs[0].source,
                "statistic": statistic,
                "currency": self.currency,
                "scored_items": len(self.stand_ins[self.at].items),
                "has_control": bool(self.controls),
                "is_backward": bool(powerful) and not able,
                "recommended": best,
                "options": options,
            }
        )

    def _as_drawn(self, trials: int, size: int, answers: int) -> Row:
        design = self.stimuli.design
        distances = [self.at, *(distance for distance in self.controls if distance in design.distances)]
        simulator = self._simulator(distances, list(design.windows), answers)
        items = len(self.stand_ins[self.at].items)
        return self._row(distances, list(design.windows), items, trials, size) | simulator.run(items)

    def _designs(self, statistic: str) -> Iterator[tuple[list[int], list[int]]]:
        """Distances and windows: the paper's five windows, the four that the step needs, and the two of the drop."""
        at = self.at
        for windows in ([*range(at - 2, at + 3)], [at - 2, at - 1, at + 1, at + 2], [at - 1, at + 1]):
            if set(windows) <= set(self.stimuli.design.windows) and (len(windows) > 2 or statistic == "drop"):
                yield [at], windows
        if self.controls:
            yield [at, self.controls[0]], [at - 1, at + 1]

    def _options(self, statistic: str) -> Iterator[Row]:
        """Each design at growing sizes, until it is all but certain or the corpus runs out of items."""
        design, wanted = self.stimuli.design, lists.USUAL_TRIALS * BLOCKS[-1]
        everything = replace(design, distances=tuple(self.stand_ins), items=wanted, for_people=False)
        available: Counter[int] = Counter()
        with suppress(Refusal):  # A corpus that came with a design file has no text to draw from.
            available.update(item.span.distance for item in sets.draw(self.stimuli.corpus, everything).items)
        for distances, windows in self._designs(statistic):
            cells = 2 * len(windows)
            most = min(available[distance] for distance in distances)
            trials = min(lists.USUAL_TRIALS, most * len(distances)) // (cells * len(distances)) * cells * len(distances)
            for answers in (n for n in ANSWERS_A_CELL if trials and n * len(windows) <= self.most_answers):
                simulator = self._simulator(distances, windows, answers)
                for blocks in BLOCKS:
                    items, size = blocks * trials // len(distances), blocks * cells * answers
                    if items > most:
                        break
                    option = self._row(distances, windows, items, trials, size) | simulator.run(items)
                    yield option
                    if option[f"power_{statistic}"] > 0.99:
                        break

    def _simulator(self, distances: list[int], windows: list[int], answers: int) -> Simulator:
        return Simulator(
            {distance: self.stand_ins[distance] for distance in distances}, windows, self.condition, answers
        )

    def _row(self, distances: list[int], windows: list[int], items: int, trials: int, size: int) -> Row:
        fee = money.usual_fee(money.usual_minutes(trials), self.currency)
        return {
            "design": f"w = {', '.join(map(str, windows))} · d = {', '.join(map(str, distances))}",
            "distances": distances,
            "windows": windows,
            "condition": self.condition,
            "items": items,
            "trials": trials,
            "participants": size,
            "cost": size * fee / 100,
        }


def create(actor: Actor, stimuli: StimulusSet, option: Row, name: str) -> Study:
    """A draft study of one of a plan's options, on a new set whose first items are those of the old."""
    Study.check_new_name(name)
    changes = {field: option[field] for field in ("distances", "windows", "items")} | {
        "conditions": [option["condition"]]
    }
    drawn = sets.make_stimuli(actor, name, stimuli.corpus, stimuli.preset, **stimuli.design.to_json() | changes)
    try:
        return create_study(actor, name, drawn, size=option["participants"], trials=option["trials"])
    except Refusal:
        sets.delete_stimuli(actor, drawn)
        raise
