"""Cloze norms: intact texts, whose answers are counted and not tested."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from analysis.figures import people
from analysis.figures.figure import Figure
from analysis.measures import Facts
from analysis.paradigms import Paradigm, Question
from analysis.science import cloze
from analysis.science.cells import Layout
from analysis.science.comparison import Tables
from analysis.science.study import Material, Options
from humanstudy.coding.corrections import counting_of
from humanstudy.models import Study
from iwproject.errors import noop
from modelruns.models import Run
from stimuli.models import StimulusSet

NORMS_SHOWN = 200


class Norms(Paradigm):
    name, label, place = "norms", noop("Cloze norms"), 2
    measures: tuple[str, ...] = ("cloze",)
    unused_settings: tuple[str, ...] = ("shows_normal", "statistic", "outcome")
    task = "a cloze task"
    summary_template = "analysis/paradigms/norms.html"

    def suits(self, stimuli: StimulusSet) -> bool:
        return not stimuli.design.conditions and not stimuli.versions().factors

    def question(self, study: Study) -> Question:
        return Question(_("Cloze norms"))

    def further_units(self, study: Study, layout: Layout, runs: Sequence[Run]) -> Iterator[tuple[int, set[str]]]:
        counting = counting_of(study)
        return ((item, counting.target_units(item)) for item in counting.targets)

    def compared_models(self, available: Sequence[str]) -> Sequence[str]:
        return available

    def tables(self, material: Material, options: Options) -> Tables:
        return {"likeness": list(cloze.likeness_rows(material.pool(options)))}

    def page_context(self, study: Study, tables: Tables) -> dict[str, Any]:
        names = study.stimuli.item_names()
        rows = tables.get("norms", [])[:NORMS_SHOWN]
        return {"norms": [row | {"name": "{} {}".format(*names[row["item"]])} for row in rows]}

    def draw(self, tables: Tables, names: Mapping[str, str]) -> list[Figure]:
        return [people.agreement(tables["likeness"], names)]

    def analysis_method(self, study: Study, facts: Facts, models: Sequence[str]) -> list[str]:
        sentences = super().analysis_method(study, facts, models)
        if models:
            sentences.append(f"The same texts were given to {', '.join(models)}.")
        return sentences
