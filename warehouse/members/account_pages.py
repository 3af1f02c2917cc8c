from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.accounts.logins import login_named
from warehouse.accounts.models import Token, User
from warehouse.audit.recording import record_token
from warehouse.sites.access import not_for_kiosks, sites_of
from warehouse.web.forms import posted
from warehouse.web.shown_once import redirect_showing, shown_once

TokenForm = modelform_factory(
    Token, fields=["name", "scope", "site"], help_texts={"name": "What will use it, such as “Power BI”."}
)


class LoginForm(AuthenticationForm):
    def clean_username(self) -> str:
        """Returns the stored spelling of the username, by which wrong passwords are counted too."""
        typed = self.cleaned_data["username"]
        login = login_named(typed)
        return login.username if login else typed.casefold()


def _token_form(user: User, data: Any = None) -> Any:
    form: Any = TokenForm(data)
    form.fields["scope"].required = False
    form.fields["site"].queryset, form.fields["site"].empty_label = sites_of(user), "All my sites"
    return form


@not_for_kiosks
def account(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    password_form = PasswordChangeForm(user, posted(request, "change_password"))
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    password_form.fields["new_password1"].help_text = "At least 10 characters, and not a common one."
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password was changed.")
        return redirect("account")
    token_form = _token_form(user, posted(request, "create_token"))
    if token_form.is_valid():
        secret = Token.issue(user, token_form.cleaned_data["name"], token_form.instance.scope, token_form.instance.site)
        record_token(Token.objects.get(digest=Token.digest_of(secret)), "new token", by=user)
        return redirect_showing(request, {"secret": secret}, "account")
    context = {"password_form": password_form, "token_form": token_form, "tokens": user.tokens.all()}
    return render(request, "accounts/account.html", context | {"secret": shown_once(request).get("secret")})


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, user=request.user, pk=pk)
    record_token(token, "revoke token", by=token.user)
    token.delete()
    messages.success(request, "The token was revoked.")
    return redirect("account")
