"""Experiments whose items come in versions, which are compared within items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from analysis.figures import people
from analysis.figures.figure import Figure
from analysis.measures import MEASURES, Facts
from analysis.measures.cloze import Entropy, Predictability
from analysis.paradigms import Paradigm, Question
from analysis.paradigms.norms import Norms
from analysis.paradigms.windowed import WindowedParadigm
from analysis.science import comparison, verdicts, versions
from analysis.science.comparison import Row, Tables
from analysis.science.main_question import MIN_ITEMS
from analysis.science.study import Material, Options
from humanstudy.coding.corrections import targets_of
from humanstudy.models import Study
from iwproject.errors import Refusal, noop
from stimuli.models import StimulusSet


class ComparesVersions(Paradigm):
    """Makes the comparison of versions the question. The paradigm that it is mixed into analyses each one alone."""

    def heading(self, study: Study) -> str:
        raise NotImplementedError

    def compared_measures(self, material: Material) -> list[str]:
        return [material.measure]

    def obstacle(self, study: Study) -> Refusal | None:
        used = study.versions()
        measured = set(targets_of(study.stimuli) if MEASURES[study.measure].needs_targets else used.by_number)
        for factor, (baseline, *levels) in used.factors.items():
            for level in levels:
                pairs = used.pairs(factor, level)
                if len(pairs) < MIN_ITEMS:
                    return Refusal(
                        "“{version}” cannot be compared with “{against}”. At least two items need both versions.",
                        version=level,
                        against=baseline,
                    )
                if sum(measured >= {*own, *others} for own, others in pairs) < MIN_ITEMS:
                    return Refusal(
                        "“{version}” cannot be compared with “{against}”. At least two items need a target in both "
                        "versions; or choose another measure under Question.",
                        version=level,
                        against=baseline,
                    )
        return None

    def facts(self, study: Study) -> dict[str, str]:
        return super().facts(study) | {_("Versions"): ", ".join(study.versions().by_name)}

    def question(self, study: Study) -> Question:
        test = _(
            "Each version's difference from the first, within items, by two-sided t tests at the 0.05 level, "
            "corrected for the number of versions."
        )
        return Question(self.heading(study), test, study.measure)

    def answer(self, study: Study, main: Sequence[Row]) -> str:
        if obstacle := self.obstacle(study):
            return obstacle.told(_)
        told = {
            verdicts.ABOVE: _("Yes: it is higher in “{version}” than in “{against}”."),
            verdicts.BELOW: _("Yes: it is lower in “{version}” than in “{against}”."),
            verdicts.UNDECIDED: _("The data do not show that “{version}” differs from “{against}”."),
            verdicts.UNTESTED: _("There are too few answers to compare “{version}” with “{against}”."),
        }
        return " ".join(told[verdicts.side(row)].format(**row) for row in main)

    def row_label(self, row: Row) -> str:
        return _("{version} − {against} (items: {n_items})").format(**row)

    def tables(self, material: Material, options: Options) -> Tables:
        tables: Tables = defaultdict(list)
        for version, items in material.versions.by_name.items():
            for name, rows in super().tables(material.only(items), options).items():
                tables[name] += (row | {"version": version} for row in rows)

        differences = list(self._difference_rows(material, options))
        declared = (material.name, material.measure, material.layout.measured_conditions[-1], None)
        main = [
            row | {"statistic": "difference"}
            for row in differences
            if (row["source"], row["measure"], row["condition"], row["window"]) == declared
        ]
        return dict(tables) | {"versions": differences, "main": main, "main_curve": []}

    def _difference_rows(self, material: Material, options: Options) -> Iterator[Row]:
        """For each measure and source, with the most thorough damage first."""
        pool = material.pool(options)
        evened = versions.evened(pool.layout, pool.people, material.versions, comparison.generator(pool.name))
        for measure in self.compared_measures(material):
            for source, values in MEASURES[measure].values(material, options, pool._replace(people=evened)):
                by_condition = dict(zip(pool.layout.measured_conditions, values, strict=True))
                for condition in reversed(by_condition):
                    about = {"source": source, "measure": measure, "condition": condition}
                    rows = versions.contrast_rows(by_condition[condition], material.versions, pool.layout.windows)
                    yield from (about | row for row in rows)

    def page_context(self, study: Study, tables: Tables) -> dict[str, Any]:
        context = super().page_context(study, tables) | {"several": True}
        if len(tables.get("main", [])) > 1:
            context["correction"] = _("Intervals and p values are corrected for the number of comparisons.")
        return context

    def draw(self, tables: Tables, names: Mapping[str, str]) -> list[Figure]:
        declared = {row["measure"] for row in tables["main"]}
        rows = [row for row in tables["versions"] if row["measure"] in declared]
        main = people.version_figures(people.MAIN, rows, lambda row: names[row["source"]])
        return [*main, *super().draw(tables, names)]

    def procedure_method(self, study: Study) -> list[str]:
        names = ", ".join(study.versions().by_name)
        sentence = f"The items came in the versions {names}. Each participant saw one of each item, in a Latin square."
        return [sentence, *super().procedure_method(study)]

    def analysis_method(self, study: Study, facts: Facts, models: Sequence[str]) -> list[str]:
        test = (
            "Each version was compared with the first, over the items that had both, by a two-sided paired t test "
            "that was corrected for the number of comparisons (Bonferroni)."
        )
        return [*super().analysis_method(study, facts, models), test]


class Factors(ComparesVersions, Norms):
    """Versions of intact texts."""

    name, label, place = "factors", noop("Versions of intact texts"), 3
    measures = (Predictability.name, Entropy.name)
    texts = ("factors",)
    unused_settings = ("shows_normal", "statistic")

    def defaults(self, stimuli: StimulusSet) -> dict[str, Any]:
        return super().defaults(stimuli) | {"outcome": "target" if targets_of(stimuli) else ""}

    def suits(self, stimuli: StimulusSet) -> bool:
        return not stimuli.design.conditions and bool(stimuli.versions().factors)

    def heading(self, study: Study) -> str:
        headings = {
            Predictability.name: _("Do the versions differ in how often the target is given?"),
            Entropy.name: _("Do the versions differ in the entropy of their answers?"),
        }
        return headings[study.measure]

    def compared_measures(self, material: Material) -> list[str]:
        return [name for name in self.measures if material.targets or not MEASURES[name].needs_targets]


class WindowedFactors(ComparesVersions, WindowedParadigm):
    """Versions of texts with windows and damaged contexts."""

    name, label, place = "windowed-factors", noop("Versions with damaged contexts"), 4
    texts = ("windowed-factors", "windows")
    unused_settings = ("statistic", "outcome")

    def suits(self, stimuli: StimulusSet) -> bool:
        return bool(stimuli.design.conditions) and bool(stimuli.versions().factors)

    def heading(self, study: Study) -> str:
        return _("Do the versions differ in how far damaging the context moves the answers, over all windows?")
