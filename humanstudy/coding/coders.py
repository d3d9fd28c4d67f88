"""A coder's way through their answers, and researchers' resolutions."""

from collections.abc import Iterable, Mapping

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from humanstudy import access
from humanstudy.access import CODERS, OWNER, action
from humanstudy.coding import scheme
from humanstudy.models import Coder, Decision, DistinctAnswer, Study
from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from stimuli.models import Prompt


def assigned(coder: Coder) -> QuerySet[DistinctAnswer]:
    """The answers in the coder's share that no rule codes."""
    return DistinctAnswer.objects.filter(study=coder.study_id, count__gt=0, rule=None, draw__lt=coder.share)


def waiting(coder: Coder) -> QuerySet[DistinctAnswer]:
    """Those that the coder has still to code. They do not depend on what anybody else has decided."""
    decided = Decision.objects.filter(answer=OuterRef("pk"), coder=coder.pk or 0)
    return assigned(coder).filter(~Exists(decided))


def next_key(coder: Coder, after: str = "") -> str | None:
    """The next answer to code. Those that were skipped come again after the last."""
    keys = waiting(coder).order_by("key").values_list("key", flat=True)
    return keys.filter(key__gt=after).first() or keys.first()


def previous_key(coder: Coder, decision: Decision | None) -> str | None:
    """The answer that the coder decided before this decision, or last of all."""
    earlier = Decision.objects.filter(coder=coder.pk or 0, answer__count__gt=0)
    if decision:
        earlier = earlier.filter(pk__lt=decision.pk)
    return earlier.order_by("-pk").values_list("answer__key", flat=True).first()


def following_key(coder: Coder, key: str, decision: Decision | None) -> str | None:
    """The way forward from an answer: through the decisions that the coder went back over, then to a waiting one."""
    later = None
    if decision:
        decisions = Decision.objects.filter(coder=coder, answer__count__gt=0, pk__gt=decision.pk)
        later = decisions.order_by("pk").values_list("answer__key", flat=True).first()
    return later or next_key(coder, after=key)


def sentences(answers: Iterable[DistinctAnswer]) -> dict[int, str]:
    """The intact text before each of these answers, by the id of its item."""
    prompts = Prompt.objects.filter(item__in=[answer.item_id for answer in answers], window=None)
    return dict(prompts.values_list("item", "text"))


def _answer(study: Study, key: str) -> DistinctAnswer:
    answer = study.distinct_answers.filter(key=key).first()
    if answer is None:
        raise Refusal("That answer is no longer in the study, so nothing was saved.")
    return answer


@action(*CODERS)
def decide(actor: Actor, study: Study, key: str, category: str) -> None:
    """Store the actor's own choice for a distinct answer. An empty category takes their choice back."""
    answer = _answer(study, key)
    coder = Coder.of(study, actor)
    coder.save()
    own = answer.decisions.filter(coder=coder)
    if answer.resolution and own.exists():
        # Agreement is computed from what coders chose before they could learn of the resolution.
        raise Refusal("A researcher has settled that answer, so your choice can no longer be changed.")
    if not category:
        own.delete()
        return
    way = Decision.Way.BLIND if access.only_codes(actor) else Decision.Way.PAGE
    chosen = {"category": scheme.named(study, category), "way": way, "decided_at": timezone.now()}
    answer.decisions.update_or_create(coder=coder, defaults=chosen)


@action(OWNER)
def resolve(actor: Actor, study: Study, categories: Mapping[str, str], seen: Mapping[str, str] | None = None) -> int:
    """Give answers, by key, a category that outranks coders and rules. An empty category takes a resolution back.

    `seen` are the resolutions that the actor means to replace. An answer whose resolution is another by now, or that
    has been erased, is left alone. Return how many were left alone.
    """
    left_alone = 0
    for key, name in categories.items():
        category = scheme.named(study, name) if name else ""
        answer = study.distinct_answers.filter(key=key)
        if seen is not None:
            answer = answer.filter(resolution__in=[seen[key], category])
        if category:
            is_saved = answer.update(resolution=category, resolved_by=actor.username, resolved_at=timezone.now())
        else:
            is_saved = answer.update(resolution="", resolved_by="", resolved_at=None)
        left_alone += not is_saved
    if len(categories) > left_alone:
        log(actor, study, "Settled the categories of answers: {count}", count=len(categories) - left_alone)
    return left_alone


@action(OWNER)
def set_share(actor: Actor, coder: Coder, share: int) -> None:
    """A larger share holds all of a smaller one, so no work is lost by raising it."""
    if not 0 <= share <= 100:
        raise Refusal("A coder's share is a percentage from 0 to 100.")
    Coder.objects.filter(pk=coder.pk).update(share=share)
    log(actor, coder.study, "Gave the coder {name} {share}% of the answers", name=coder.name, share=share)


@action(OWNER)
def discard(actor: Actor, coder: Coder) -> None:
    """Delete all of a coder's decisions, as after a trial run or an import under the wrong name."""
    count, _by_model = coder.decisions.all().delete()
    if not coder.study.members.filter(user=coder.user_id, role=access.CODER).exists():
        coder.delete()
    log(actor, coder.study, "Deleted the decisions of the coder {name}: {count}", name=coder.name, count=count)
