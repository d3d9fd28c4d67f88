"""Who may see and do what in a study."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from humanstudy.models import Member, Study
from iwproject.errors import Refusal

OWNER, ANALYST, FINANCE = Member.Role.OWNER, Member.Role.ANALYST, Member.Role.FINANCE


def studies_for(user: Any, *roles: str) -> QuerySet[Study]:
    """The studies in which `user` has one of `roles`, or any role. A superuser has every role everywhere."""
    if not (user.is_active and user.is_staff):
        return Study.objects.none()
    if user.is_superuser:
        return Study.objects.all()
    memberships = Member.objects.filter(user=user, role__in=roles or Member.Role.values)
    return Study.objects.filter(pk__in=memberships.values("study"))


def roles_of(user: Any, study: Study) -> set[str]:
    if user.is_superuser:
        return set(Member.Role.values)
    return set(study.members.filter(user=user).values_list("role", flat=True))


def grant(study: Study, user: Any, role: str) -> None:
    Member.objects.get_or_create(study=study, user=user, role=role)


@transaction.atomic
def revoke(member: Member) -> None:
    member.study.lock()
    if member.role == OWNER and not member.study.members.filter(role=OWNER).exclude(pk=member.pk).exists():
        raise Refusal("A study keeps at least one owner; add another first.")
    member.delete()
