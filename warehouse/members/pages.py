from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.accounts.invitations import invite
from warehouse.accounts.models import Token, User
from warehouse.members.forms import InvitationForm, MemberForm
from warehouse.members.roles import end_password, remove_member, require_may_manage
from warehouse.sites.access import Viewer
from warehouse.sites.models import Membership, Role
from warehouse.web.editing import locked
from warehouse.web.forms import accepted, posted, reporting
from warehouse.web.searching import found_by
from warehouse.web.shown_once import redirect_showing, shown_once


def members(request: Any, viewer: Viewer) -> HttpResponse:
    form = InvitationForm(viewer, request.user, posted(request), initial=request.GET.dict())
    if form.is_bound:
        try:
            with locked(viewer.site):
                added = form.save() if form.is_valid() else None
        except ValidationError as error:
            form.add_error(None, error.messages)
        else:
            if added:
                return _welcome(request, viewer, *added, form.cleaned_data["role"])
    rows = viewer.sees(Membership).select_related("user", "worker", "site").prefetch_related("teams")
    found = found_by(request, rows, "user.username", "user.email", "worker.real_name", "role")
    context = {
        "form": form,
        "told": shown_once(request),
        "members": sorted(found, key=lambda row: row.user.username.casefold()),
        "tokens": _tokens(viewer).select_related("user"),
    }
    return render(request, "sites/members.html", context)


def _welcome(request: Any, viewer: Viewer, user: User, password: str, role: str) -> HttpResponse:
    request.changed, request.about_login = f"{user} is now {role}", user
    told = {"text": f"{user} is now {role} of this site."}
    if not password:
        told["text"] += " They log in as before."
    elif user.email:
        told |= _invite(request, viewer, user)
    else:
        told["password"] = password
    return redirect_showing(request, told, "members", viewer.site.code)


def _invite(request: HttpRequest, viewer: Viewer, user: User) -> dict[str, str]:
    return invite(request, user, f"You have been given a login to {viewer.site} on Footwork.")


def member(request: Any, viewer: Viewer, pk: int) -> HttpResponse:
    def stored_form() -> MemberForm:
        found = get_object_or_404(viewer.sees(Membership).select_related("user"), pk=pk)
        return MemberForm(viewer, request.user, found, posted(request))

    if request.method != "POST":
        return render(request, "sites/member.html", {"form": stored_form()})
    with locked(viewer.site):  # which ends before any mail is sent
        form = stored_form()
        if not accepted(form, transaction.atomic(form.save)):
            return render(request, "sites/member.html", {"form": form})
    user, role = form.member.user, form.cleaned_data["role"]
    request.changed = f"{user} is now {role}" + (", with another email address" if "email" in form.edits else "")
    request.about_login = user
    told = {"text": f"{user} was saved."}
    if form.edits.get("email") and not user.last_login and role != Role.KIOSK:
        told |= _invite(request, viewer, user)  # a link names the address, so one to the old address is void
    return redirect_showing(request, told, "members", viewer.site.code)


def _tokens(viewer: Viewer) -> QuerySet[Token]:
    """The tokens that can reach no other site."""
    elsewhere = Membership.objects.exclude(site=viewer.site).values("user")
    only_here = Q(site=None, user__memberships__site=viewer.site, user__is_superuser=False) & ~Q(user__in=elsewhere)
    return Token.objects.filter(Q(site=viewer.site) | only_here).distinct()


@require_POST
def reset_member(request: Any, viewer: Viewer, pk: int) -> HttpResponse:
    user = get_object_or_404(viewer.sees(Membership), pk=pk).user
    with reporting(request, ""):
        if user == request.user:
            raise ValidationError("Change your own password on your account page.")
        require_may_manage(request.user, user)
        end_password(user)
        request.changed, request.about_login = f"of {user}", user
        told = {"text": f"The password of {user} no longer works."}
        told |= invite(request, user, "An admin has reset your password for Footwork.")
        return redirect_showing(request, told, "members", viewer.site.code)
    return redirect("members", viewer.site.code)


@require_POST
def delete_member(request: Any, viewer: Viewer, pk: int) -> HttpResponse:
    membership = get_object_or_404(viewer.sees(Membership), pk=pk)
    user = membership.user
    done = "is still an admin of every site" if user.is_superuser else "no longer sees this site"
    with reporting(request, f"{user} {done}."):
        if user == request.user:
            raise ValidationError("Ask another admin to remove you.")
        remove_member(membership)
        request.changed, request.about_login = f"{user} was removed", user
    return redirect("members", viewer.site.code)


@require_POST
def revoke_members_token(request: Any, viewer: Viewer, pk: int) -> HttpResponse:
    token = get_object_or_404(_tokens(viewer), pk=pk)
    with reporting(request, "The token was revoked."):
        token.delete()
        request.changed, request.about_login = f"“{token}” of {token.user}", token.user
    return redirect("members", viewer.site.code)
