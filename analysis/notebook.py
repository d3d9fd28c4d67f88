"""The paper's model experiments for a script or notebook: no server, no settings, no database."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from analysis.figures import files
from analysis.figures.models import figures
from analysis.science import grid
from analysis.science.comparison import Tables
from iwproject.errors import Refusal
from modelruns.science.grid import deficits
from modelruns.science.loading import load
from modelruns.science.predictions import UNTRAINED
from stimuli.languages import LANGUAGES
from stimuli.science import articles, drawing
from stimuli.science.design import PRESETS

FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True)
class Measurement:
    """One model on one set of items. `scored.values` holds every deficit, as [item, condition, window, seed]."""

    scored: grid.Scored

    def matrix(self, condition: str) -> np.ndarray:
        """The mean deficit in nats as [window, distance], both ascending; NaN at a distance without items."""
        return self.scored.matrices(self._known(condition)).mean(0)

    def step(self, condition: str) -> dict[str, float | None]:
        """How much faster the deficit falls at the boundary than elsewhere, in nats: the evidence for a boundary.

        It is `value`, with the `low` and `high` of a 95% interval and `p`; all None if the design has no step.
        """
        asked = self._known(condition), "step"
        row = next((row for row in self.tables["effects"] if (row["condition"], row["statistic"]) == asked), {})
        return {name: row.get(name) for name in ("value", "low", "high", "p")}

    def effect(self, condition: str) -> dict[str, float | None]:
        """The paper's own statistic (its appendix A), in the same form. A smooth decay has one too.

        It is None unless there are three windows, and a distance with one on either side.
        """
        return self.scored.effect(self._known(condition))[0].estimate.columns()

    @cached_property
    def tables(self) -> Tables:
        """The rows behind the figures, by table; each table suits `pandas.DataFrame`."""
        return grid.analyse([self.scored])

    def save_figure(self, path: str | Path, name: str = "deficit-matrix") -> None:
        """Write the first figure whose name starts with `name` as SVG, PDF or PNG, as the path's suffix says."""
        kind, drawn = Path(path).suffix.removeprefix(".").lower(), figures(self.tables)
        figure = next((figure for figure in drawn if figure.name.startswith(name)), None)
        if figure is None or kind not in FORMATS:
            names = ", ".join(figure.name for figure in drawn)
            raise Refusal("Save one of these figures as .svg, .pdf or .png: {names}.", names=names)
        Path(path).write_bytes(files.render(figure, (kind,))[kind])

    def _known(self, condition: str) -> str:
        if condition not in self.scored.design.conditions:
            raise Refusal("These conditions were scored: {names}.", names=", ".join(self.scored.design.conditions))
        return condition


def measure(
    texts: Iterable[str | articles.Article],
    model: str | Path,
    *,
    language: str,
    preset: str = "exp1",
    seeds: int = 10,
    untrained: bool = False,
    filters: articles.Filters = articles.Filters(),  # noqa: B008
    **design: Any,
) -> Measurement:
    """Draw items from `texts` and score them with `model`, a Hugging Face id or folder, as a model run does.

    `design` changes the preset's `Design`: `items` (a distance), `distances`, `windows`, `conditions`, `span` and
    so on. Deficits are Jensen-Shannon divergences between next-token distributions.
    """
    if language not in LANGUAGES or preset not in PRESETS or seeds < 1:
        raise Refusal(
            "Give a language of {codes}, a seed or more, and a preset of {names}.",
            codes=", ".join(LANGUAGES),
            names=", ".join(PRESETS),
        )
    chosen = replace(PRESETS[preset], **design)
    read = (articles.Article(text) if isinstance(text, str) else text for text in texts)
    kept, dropped = articles.select(read, language, filters)
    drawn = drawing.draw(kept, language, chosen)
    if not drawn.items:
        raise Refusal(
            "No text has an item for this design ({kept} kept, dropped: {why}); try longer texts or other filters.",
            kept=len(kept),
            why=dropped or 0,
        )
    spans = [item.span for item in drawn.items]
    loaded = load(model, untrained=untrained)
    values = deficits(loaded, tqdm(spans, unit=" items", disable=None, leave=False), chosen, drawn.pool, seeds)
    distances, keys = np.array([span.distance for span in spans]), np.array([span.key for span in spans])
    domains = np.array([item.domain for item in drawn.items])
    source = f"{model}{UNTRAINED * untrained}"
    return Measurement(grid.Scored(0, source, preset, language, chosen, values, distances, domains, keys))
