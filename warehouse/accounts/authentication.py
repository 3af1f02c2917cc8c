from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from warehouse.accounts.models import Token, User


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=Token.digest_of(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed("The token is unknown or was revoked. Create one on your account page.")
        return token.user, token
