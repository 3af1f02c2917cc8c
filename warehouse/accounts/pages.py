from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.accounts.models import Token, User
from warehouse.sites.access import not_for_kiosks
from warehouse.web.forms import posted

TokenForm = modelform_factory(
    Token, fields=["name", "scope"], help_texts={"name": "What will use it, such as “Power BI”."}
)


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
    token_form, secret = TokenForm(posted(request, "create_token")), ""
    token_form.fields["scope"].required = False
    if token_form.is_valid():
        token_form, secret = TokenForm(), Token.issue(user, token_form.cleaned_data["name"], token_form.instance.scope)
    context = {"password_form": password_form, "token_form": token_form, "secret": secret, "tokens": user.tokens.all()}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Token, user=request.user, pk=pk).delete()
    messages.success(request, "The token was revoked.")
    return redirect("account")
