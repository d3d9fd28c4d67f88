"""A study with one researcher in each role, and ways to act as them."""

from types import SimpleNamespace

from django.contrib.auth.models import User
from rest_framework.test import APIClient

from humanstudy import access
from humanstudy.studies import create_study, open_study
from iwproject.actions import SHELL
from workbench.api import tokens

ROLES = ("owner", "analyst", "finance")


def researcher(name):
    return User.objects.create_user(name, is_staff=True)


def new_team(stimuli, **settings):
    """`colleague` is a researcher without a role in the study, which is open."""
    team = SimpleNamespace(**{name: researcher(name) for name in (*ROLES, "colleague")})
    team.study = create_study(SHELL, "Confidential pilot", stimuli, **{"size": 10, "fee": 500} | settings)
    open_study(SHELL, team.study)
    for role in ROLES:
        access.grant(SHELL, team.study, getattr(team, role), role)
    return team


def api_for(user):
    client = APIClient(headers={"Authorization": f"Bearer {tokens.issue(user)}"})
    client.default_format = "json"
    return client
