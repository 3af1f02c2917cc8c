from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.accounts.invitations import invite
from warehouse.accounts.models import Token, User
from warehouse.sites.access import Viewer
from warehouse.sites.members import add_member, require_charge_of, set_email
from warehouse.sites.models import Membership, Role
from warehouse.web.forms import accepted, posted, reporting
from warehouse.workforce.forms import WorkerField, offer_workers
from warehouse.workforce.models import Team

OWN_ROLE = "Ask another admin to change your own membership."


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    email = forms.EmailField(
        required=False,
        help_text="For an invitation, reports and single sign-on. Without it, a new login gets a generated password.",
    )
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MANAGER, widget=forms.Select({"data-kinds": ""}))
    worker = WorkerField(required=False, help_text="Whose login it is.")
    teams = forms.ModelMultipleChoiceField(
        Team.objects.none(), label="Only these teams", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, viewer: Viewer, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        offer_workers(self, viewer)
        self.fields["teams"].queryset = viewer.sees(Team)  # type: ignore[attr-defined]


def members(request: Any, viewer: Viewer) -> HttpResponse:
    rows = viewer.sees(Membership).select_related("user", "worker").prefetch_related("teams").order_by("user__username")
    initial = request.GET.dict()
    if edited := next((row for row in rows if row.user.username == initial.get("username")), None):
        initial = {
            "email": edited.user.email,
            "role": edited.role,
            "worker": edited.worker_id,
            "teams": edited.teams.all(),
        } | initial
    form, told = MemberForm(viewer, posted(request), initial=initial), dict[str, Any]()

    @transaction.atomic
    def add() -> None:
        given = form.cleaned_data
        if given["username"] == request.user.get_username():
            raise ValidationError(OWN_ROLE)
        # The other roles' fields are hidden.
        worker, teams = (
            given["worker"] if given["role"] == Role.WORKER else None,
            given["teams"] if given["role"] in (Role.MANAGER, Role.OBSERVER) else (),
        )
        password, user = (
            add_member(viewer.site, given["username"], given["role"], worker, teams),
            User.objects.get(username=given["username"]),
        )
        if given["email"] and given["email"] != user.email:
            require_charge_of(request.user, user)
            set_email(user, given["email"])
        told.update(user=user, role=given["role"], password=password)

    if accepted(form, add):
        form, request.changed = MemberForm(viewer), f"{told['user']} is now {told['role']}"
        if told["password"] and told["user"].email:
            told |= {
                "password": "",
                **invite(request, told["user"], f"You have been given a login to {viewer.site} on Footwork."),
            }
    return _page(request, viewer, form, told)


def _page(request: HttpRequest, viewer: Viewer, form: MemberForm, told: dict[str, Any]) -> HttpResponse:
    rows = viewer.sees(Membership).select_related("user", "worker").prefetch_related("teams").order_by("user__username")
    return render(
        request,
        "sites/members.html",
        {"form": form, "told": told, "members": rows, "tokens": _tokens(viewer).select_related("user")},
    )


def _tokens(viewer: Viewer) -> Any:
    """Those that can reach no other site."""
    elsewhere = Membership.objects.exclude(site=viewer.site).values("user")
    only_here = Q(site=None, user__memberships__site=viewer.site, user__is_superuser=False) & ~Q(user__in=elsewhere)
    return Token.objects.filter(Q(site=viewer.site) | only_here).distinct()


@require_POST
def reset_member(request: Any, viewer: Viewer, pk: int) -> HttpResponse:
    user, told = get_object_or_404(viewer.sees(Membership), pk=pk).user, {}
    with reporting(request, ""):
        if user == request.user:
            raise ValidationError("Change your own password on your account page.")
        require_charge_of(request.user, user)
        user.set_generated_password()  # which nobody is told, and which ends their sessions
        user.save()
        user.tokens.all().delete()
        told, request.changed = (
            {"user": user, **invite(request, user, "An admin has reset your password for Footwork.")},
            f"of {user}",
        )
    return _page(request, viewer, MemberForm(viewer), told)


@require_POST
def delete_member(request: Any, viewer: Viewer, pk: int) -> HttpResponse:
    membership = get_object_or_404(viewer.sees(Membership), pk=pk)
    with reporting(request, f"{membership.user} no longer sees this site."):
        if membership.user == request.user:
            raise ValidationError(OWN_ROLE)
        membership.delete()
        request.changed = f"{membership.user} was removed"
    return redirect("members", viewer.site.code)


@require_POST
def revoke_members_token(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The token was revoked."):
        get_object_or_404(_tokens(viewer), pk=pk).delete()
    return redirect("members", viewer.site.code)
