"""How far a study's coding is, how well its coders agree, and the sentences that report it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Count, F, QuerySet, Sum

from humanstudy.coding import collecting
from humanstudy.coding.final import Categories, Status, with_status
from humanstudy.models import Coder, Decision, DistinctAnswer, Study
from humanstudy.science.agreement import Agreement, cohens_kappa
from humanstudy.science.rules import Match
from iwproject.storage.snapshots import snapshot

LISTED_WORDS = 12
MATCHES = {Match.STARTS: "started with", Match.CONTAINS: "contained", Match.IS: "consisted of"}
WAYS = {
    Decision.Way.BLIND: "on iwlab's coding page, with an account that could open no other page",
    Decision.Way.PAGE: "on iwlab's coding page, with a researcher's account that could also open other pages",
    Decision.Way.FILE: "elsewhere, in a way that iwlab does not know",
}


class Tally(NamedTuple):
    """A number of distinct answers, and how often included participants and models gave them."""

    distinct: int = 0
    answers: int = 0
    of_models: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.distinct + other.distinct, self.answers + other.answers, self.of_models + other.of_models)


class Progress(NamedTuple):
    """`by_rule` is by the rule's index, and leaves out the answers that people have decided."""

    total: Tally
    by_status: dict[str, Tally]
    by_rule: dict[int, Tally]

    @property
    def listed(self) -> list[tuple[str, str, Tally]]:
        """Each status with its label."""
        return [(status, str(label), self.by_status[status]) for status, label in Status.choices]

    @property
    def uncoded(self) -> Tally:
        return self.by_status[Status.UNCODED].plus(self.by_status[Status.DISPUTED])


class Pair(NamedTuple):
    first: Coder
    second: Coder
    agreement: Agreement


class Record(NamedTuple):
    """A study's coding at one moment, for an export. `method` has the sentences for the report's Methods."""

    categories: Categories
    method: list[str]
    decisions: list[dict[str, Any]]


def record(study: Study) -> Record:
    """Coders can go on while it is read, and while it is used."""
    if not study.categories:
        return Record(Categories(study), [], [])
    collecting.collect(study)
    with snapshot():
        return Record(Categories(study), _method(study), list(_decision_rows(study)))


def given(study: Study) -> QuerySet[DistinctAnswer]:
    """The distinct answers of included participants and of models."""
    return study.distinct_answers.filter(count__gt=0)


def progress(study: Study) -> Progress:
    total = Tally()
    by_status = dict.fromkeys(Status.values, Tally())
    by_rule = {}
    groups = with_status(given(study)).values_list("status", "rule")
    for status, rule, distinct, count, of_models in groups.annotate(Count("pk"), Sum("count"), Sum("model_count")):
        tally = Tally(distinct, count - of_models, of_models)
        total = total.plus(tally)
        by_status[status] = by_status[status].plus(tally)
        if status == Status.RULE:
            by_rule[rule] = tally
    return Progress(total, by_status, by_rule)


def _decisions(study: Study) -> QuerySet[Decision]:
    return Decision.objects.filter(coder__study=study, answer__count__gt=0)


def agreements(study: Study) -> list[Pair]:
    """For each two coders, over the distinct answers that both coded. Resolutions and rules play no part."""
    both = _decisions(study).filter(answer__decisions__coder__gt=F("coder"))
    columns = ("coder", "answer__decisions__coder", "category", "answer__decisions__category")
    tables: dict[tuple[int, int], dict[tuple[str, str], int]] = defaultdict(dict)
    for first, second, one, other, count in both.values_list(*columns).annotate(Count("pk")):
        tables[first, second][one, other] = count
    coders = study.coders.in_bulk()
    return [
        Pair(coders[first], coders[second], cohens_kappa(tables[first, second])) for first, second in sorted(tables)
    ]


def decided(study: Study) -> dict[int, Counter[str]]:
    """By coder, how many distinct answers they coded in each way."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for coder, way, count in _decisions(study).values_list("coder", "way").annotate(Count("pk")):
        counts[coder][way] = count
    return counts


def _method(study: Study) -> list[str]:
    state = progress(study)
    whose = "included participants, flagged or not," if study.excludes_flagged else "included participants"
    also_models = f", and models gave {state.total.of_models:,}" if state.total.of_models else ""
    return [
        f"The categories for coding were {_listed(study.categories, 'and')}. "
        f"The {whose} gave {_counted(state.total.answers, 'usable answer')} to critical items{also_models}. "
        "Those that followed the same text and differed, after any corrections, only in capitals, spacing, quotation "
        "marks or a final full stop or comma were coded together, "
        f"which left {_counted(state.total.distinct, 'distinct answer')}.",
        *_rules_method(study, state),
        *_coders_method(study),
        *map(_agreement_method, agreements(study)),
        *_outcome_method(study, state),
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _tallied(tally: Tally) -> str:
    of_models = f" of participants and {tally.of_models:,} of models" if tally.of_models else ""
    return f"{_counted(tally.distinct, 'distinct answer')} ({_counted(tally.answers, 'answer')}{of_models})"


def _listed(texts: list[str], conjunction: str) -> str:
    *others, last = [f"“{text}”" for text in texts]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _rules_method(study: Study, state: Progress) -> Iterator[str]:
    for index, tally in sorted(state.by_rule.items()):
        rule = study.coding_rules[index]
        words = rule["words"]
        listed = (
            _listed(words, "or") if len(words) <= LISTED_WORDS else f"one of {len(words):,} listed words or phrases"
        )
        levels = " and ".join(f"{factor} was “{level}”" for factor, level in rule["where"].items())
        where = f", where {levels}" if levels else ""
        fitting = f"{_tallied(tally)} that {MATCHES[rule['match']]} {listed}{where}"
        yield f"A rule gave the category “{rule['category']}” to {fitting}."


def _coders_method(study: Study) -> Iterator[str]:
    counts = decided(study)
    for coder in study.coders.filter(pk__in=counts).order_by("pk"):
        for way, count in sorted(counts[coder.pk].items()):
            is_sampled = way != Decision.Way.FILE and 0 < coder.share < 100
            share = f", who was given each distinct answer with a chance of {coder.share}%," if is_sampled else ""
            yield f"Coder {coder.name}{share} coded {_counted(count, 'distinct answer')} {WAYS[Decision.Way(way)]}."
    if any(ways.keys() - {Decision.Way.FILE} for ways in counts.values()):
        yield (
            "That page showed one answer at a time after its text, in random order, without the name of the condition, "
            "the participant or another coder's choice."
        )
        if given(study).filter(model_count__gt=0).exists():
            yield "It did not show whether a participant or a model had given an answer, or how often."


def _agreement_method(pair: Pair) -> str:
    n, agreed, kappa = pair.agreement
    told = "Cohen's κ is undefined, since both used only one category" if kappa is None else f"Cohen's κ = {kappa:.2f}"
    return (
        f"Coders {pair.first.name} and {pair.second.name} agreed on {agreed:,} of the {_counted(n, 'distinct answer')} "
        f"that both coded ({pair.agreement.percent:.1f}%; {told})."
    )


def _outcome_method(study: Study, state: Progress) -> Iterator[str]:
    resolved, disputed = state.by_status[Status.RESOLVED], state.by_status[Status.DISPUTED]
    if resolved.distinct:
        differing = Decision.objects.filter(coder__study=study, answer__count__gt=0).exclude(answer__resolution="")
        by_answer = differing.values("answer").annotate(categories=Count("category", distinct=True))
        yield (
            f"A researcher who could see the coders' choices settled the category of {_tallied(resolved)}; "
            f"coders had disagreed on {by_answer.filter(categories__gt=1).count():,} of these."
        )
    if state.uncoded.distinct:
        open_ones = f", including {disputed.distinct:,} on which coders still disagreed" if disputed.distinct else ""
        yield f"No category had been given to {_tallied(state.uncoded)}{open_ones}."
    elif state.total.distinct:
        yield "Every usable answer had a category."


def _decision_rows(study: Study) -> Iterator[dict[str, Any]]:
    """Every decision that stands: each coder's, each resolution, and each rule's where a rule fits."""
    names = dict(study.coders.values_list("pk", "name"))
    by_answer: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
    decisions = Decision.objects.filter(coder__study=study).order_by("coder")
    for answer, coder, *rest in decisions.values_list("answer", "coder", "way", "category", "decided_at"):
        by_answer[answer].append((names[coder], *rest))
    columns = ("pk", "item__number", "text", "count", "model_count", "rule", "resolved_by", "resolution", "resolved_at")
    for pk, item, text, count, of_models, rule, resolver, resolution, resolved_at in sorted(
        study.distinct_answers.values_list(*columns), key=lambda row: row[1:3]
    ):
        made = by_answer[pk]
        if rule is not None and count:
            made.insert(0, (f"rule {rule + 1}", "rule", study.coding_rules[rule]["category"], None))
        if resolution:
            made.append((resolver, "resolution", resolution, resolved_at))
        for coder, way, category, time in made:
            about: dict[str, Any] = {"item": item, "answer": text, "count": count - of_models, "model_count": of_models}
            about |= {"coder": coder, "way": way, "category": category}
            yield about | {"decided_at": time and time.isoformat(timespec="seconds")}
