"""A researcher's token: making it, and recognising it in the API."""

import hashlib
import secrets
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied

from humanstudy import access
from iwproject.actions import Actor, log
from iwproject.models import Token


def _digest(secret: str) -> str:
    """A fast hash is enough, because a token is too random to be guessed."""
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue(user: Actor) -> str:
    """Make a new token, which replaces the user's old one."""
    secret = f"iwlab_{secrets.token_urlsafe(32)}"
    Token.objects.filter(user=user).delete()
    Token.objects.create(user=user, digest=_digest(secret))
    log(user, user, "Made an API token")
    return secret


@transaction.atomic
def revoke(user: Actor) -> None:
    Token.objects.filter(user=user).delete()
    log(user, user, "Revoked the API token")


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        token = Token.objects.select_related("user").filter(digest=_digest(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed(_("This token is not valid; make a new one in the dashboard."))
        if access.only_codes(token.user):
            raise PermissionDenied
        return token.user, token
