"""A researcher's token: making it in the dashboard, and recognising it in the API."""

import hashlib
import secrets
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from iwproject.dashboard import log, page
from iwproject.models import Token


def _digest(secret: str) -> str:
    """A token is too random to be guessed from a fast hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue(user: Any) -> str:
    """A new token, which ends the user's old one."""
    secret = f"iwlab_{secrets.token_urlsafe(32)}"
    Token.objects.filter(user=user).delete()
    Token.objects.create(user=user, digest=_digest(secret))
    return secret


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        token = Token.objects.select_related("user").filter(digest=_digest(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed(_("This token is not valid; make a new one in the dashboard."))
        return token.user, token


def token_page(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    secret = None
    if "revoke" in request.POST:
        Token.objects.filter(user=user).delete()
        log(request, user, "Revoked the API token")
        return redirect(request.path)
    if "make" in request.POST:
        secret = issue(user)
        log(request, user, "Made an API token")
    return page(request, "api/token.html", _("API token"), secret=secret, token=Token.objects.filter(user=user).first())
