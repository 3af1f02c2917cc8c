from typing import TYPE_CHECKING

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BasicAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import ScopedRateThrottle

from warehouse.accounts.models import Token, User
from warehouse.sites.access import is_kiosk

if TYPE_CHECKING:  # its module imports these classes through the settings
    from rest_framework.views import APIView


def _token(secret: str) -> Token:
    token = Token.objects.select_related("user").filter(digest=Token.digest_of(secret), user__is_active=True).first()
    if token is None:
        raise AuthenticationFailed("The token is unknown or was revoked. Create one on your account page.")
    token.user.only_site_id = token.site_id
    return token


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        return (token := _token(key)).user, token


class TokenAsPassword(BasicAuthentication):
    """Basic authentication with a token as the password. It can only read, since browsers resend it across sites."""

    www_authenticate_realm = "Footwork"

    def authenticate_credentials(  # type: ignore[override]
        self, userid: str, password: str, request: Request | None = None
    ) -> tuple[User, Token]:
        if (token := _token(password)).scope != Token.Scope.READ:
            raise AuthenticationFailed("Only a read-only token works as a password. Create one on your account page.")
        return token.user, token


class TokenAsPasswordScheme(OpenApiAuthenticationExtension):
    target_class, name, priority = TokenAsPassword, "readOnlyTokenAsPassword", 1

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "basic"}


class WithinScope(BasePermission):
    """Refuses what a token's scope, or a kiosk's login, does not allow."""

    message = "This token or login may not do this."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not hasattr(view, "readers") and is_kiosk(request.user):
            return False
        scope = getattr(request.auth, "scope", Token.Scope.FULL)
        if scope == Token.Scope.INGEST:
            return hasattr(view, "takes_ingest_tokens")
        return request.method in SAFE_METHODS or scope == Token.Scope.FULL


class PerToken(ScopedRateThrottle):
    """Throttles writes, with a separate count for each token."""

    def get_cache_key(self, request: Request, view: "APIView") -> str | None:
        key = super().get_cache_key(request, view)
        return None if request.method in SAFE_METHODS else f"{key}-{getattr(request.auth, 'pk', '')}"
