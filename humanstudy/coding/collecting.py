"""Keeping a study's distinct answers in step with its answers, corrections and rules."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db import transaction

from humanstudy import responses
from humanstudy.coding import corrections, model_answers
from humanstudy.coding.final import StudyRules
from humanstudy.models import DistinctAnswer, Study
from humanstudy.science import distinct
from iwproject import __version__
from iwproject.storage import locks, scrubbing, staging

# The study's `collected` while its rows are being written. An erasure changes it, which makes the writer start again.
UNDER_WAY = "under way"
# Its value from an erasure until `forget_erased` has run.
ERASED = "erased"
COLLECTED = ["count", "model_count", "rule"]


def _digest(study: Study) -> str:
    answers = responses.fingerprint(study), responses.people(study).count(), model_answers.fingerprint(study)
    inputs = [__version__, answers, study.distances, study.unit, corrections.fingerprint(study), study.coding_rules]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def is_current(study: Study) -> bool:
    return study.collected == _digest(study)


def collect(study: Study) -> None:
    """Bring the distinct answers up to date. No decision is lost."""
    with locks.lock(f"collect-{study.pk}"):
        study.refresh_from_db()
        while not is_current(study):
            if _write(study):
                return


def _write(study: Study) -> bool:
    """Return False if answers were erased meanwhile, in which case nothing more of what was read is stored."""
    row = Study.objects.filter(pk=study.pk)
    with transaction.atomic():
        forget_erased(study)
        row.update(collected=UNDER_WAY)
    digest = _digest(study)
    for batch in staging.batches(list(_changed(study))):
        with transaction.atomic():
            study.lock()
            if study.collected != UNDER_WAY:
                return False
            DistinctAnswer.objects.bulk_create(
                batch, update_conflicts=True, unique_fields=["study", "key"], update_fields=COLLECTED
            )
    is_whole = bool(row.filter(collected=UNDER_WAY).update(collected=digest))
    study.refresh_from_db(fields=["collected"])
    return is_whole


def _changed(study: Study) -> Iterator[DistinctAnswer]:
    """The rows that are new, or whose count or rule is no longer right."""
    counting, rules, language = corrections.counting_of(study), StudyRules(study), study.stimuli.language_rules
    rows = study.distinct_answers.values_list("item__number", "text", *COLLECTED)
    stored = {(item, text): collected for item, text, *collected in rows}
    counts = Counter(dict.fromkeys(stored, 0))
    for response in responses.responses(study):
        text, unit, _matches = counting.count(response.item, response.answer)
        if unit:
            counts[response.item, distinct.coded_text(text, language)] += response.included
    of_models: Counter[tuple[int, str]] = Counter()
    for one in model_answers.given(study):
        text, unit, _matches = counting.count(one.item, one.answer)
        if unit:
            of_models[one.item, distinct.coded_text(text, language)] += one.times
    counts.update(of_models)
    item_ids = dict(study.stimuli.items.values_list("number", "pk"))
    for (item, text), count in counts.items():
        collected = {"count": count, "model_count": of_models[item, text], "rule": rules.index(item, text)}
        if stored.get((item, text)) != list(collected.values()):
            key, draw = distinct.place(study.key, item, text)
            yield DistinctAnswer(study_id=study.pk, item_id=item_ids[item], text=text, key=key, draw=draw, **collected)


def note_erasure(study: Study) -> None:
    """Call this in the transaction that erases answers. Nothing is collected or exported before `forget_erased`."""
    study.collected = ERASED
    study.save(update_fields=["collected"])


@transaction.atomic
def forget_erased(study: Study) -> None:
    """After an erasure, delete each text that no remaining person or model gave, and its decisions."""
    study.lock()
    if study.collected != ERASED:
        return
    study.collected = ""
    study.save(update_fields=["collected"])
    unmatched: dict[int, dict[str, int]] = defaultdict(dict)
    for pk, item, text in study.distinct_answers.values_list("pk", "item__number", "text"):
        unmatched[item][text] = pk
    if not unmatched:
        return
    counting, language = corrections.counting_of(study), study.stimuli.language_rules
    remaining = set(corrections.answered(study).values_list("prompt__item__number", "answer"))
    remaining.update((one.item, one.answer) for one in model_answers.given(study))
    for item, answer in remaining:
        unmatched[item].pop(distinct.coded_text(answer, language), None)
    # Correcting is slower, so it is left for the items that still have a text to account for.
    for item, answer in remaining:
        if unmatched[item] and counting.corrections:
            unmatched[item].pop(distinct.coded_text(counting.corrected(item, answer), language), None)
    for batch in staging.batches(pk for texts in unmatched.values() for pk in texts.values()):
        study.distinct_answers.filter(pk__in=batch).delete()
    scrubbing.request()
