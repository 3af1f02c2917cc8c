"""Inviting a member, and changing one. A username that is typed never stands for a login without a confirmation."""

from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import ValidationError

from warehouse.accounts.logins import is_in_use, login_named, set_email
from warehouse.accounts.models import User
from warehouse.members.roles import ROLES_WITH_TEAMS, add_member, may_manage, set_role
from warehouse.sites.access import Viewer
from warehouse.sites.models import Membership, Role
from warehouse.staff.forms import WorkerField, offer_workers
from warehouse.web.editing import EditForm
from warehouse.workforce.models import Team, Worker


class MembershipFields(forms.Form):
    email = forms.EmailField(required=False, max_length=254, help_text="For invitations, reports and single sign-on.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MANAGER, widget=forms.Select({"data-kinds": ""}))
    worker = WorkerField(required=False, help_text="Whose login it is.")
    teams = forms.ModelMultipleChoiceField(
        Team.objects.none(), label="Only these teams", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, viewer: Viewer, admin: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.site, self.admin = viewer.site, admin
        offer_workers(self, viewer)
        self.fields["teams"].queryset = viewer.sees(Team)  # type: ignore[attr-defined]

    def chosen(self) -> tuple[str, Worker | None, list[Team]]:
        """The role, with its worker or its teams. The page hides the fields of other roles, so those do not count."""
        given = self.cleaned_data
        worker = given["worker"] if given["role"] == Role.WORKER else None
        return given["role"], worker, list(given["teams"]) if given["role"] in ROLES_WITH_TEAMS else []


class InvitationForm(MembershipFields):
    username = forms.CharField(max_length=150)
    same_person = forms.CharField(required=False)  # the value of a checkbox, which names the login that it is about

    question = ""  # the label of that checkbox, where it is shown
    answer = ""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["email"].help_text += " Without it, a new login gets a generated password."

    def clean(self) -> None:
        if not self.errors and (login := login_named(self.cleaned_data["username"])):
            self._require_confirmation(login)

    def _require_confirmation(self, login: User) -> None:
        if self.site.memberships.filter(user=login).exists():
            raise ValidationError(
                f"{login} is already a member. To change them, choose their name in the list. "
                "For someone else, choose another username."
            )
        if not is_in_use(login):
            self.question = f"This is the person who was {login} before. Their login starts afresh."
        elif self._can_be(login):
            self.question = f"This is the person who already logs in as {login}. They keep their password and address."
        else:
            raise ValidationError(
                "This username is taken. Choose another. If it is this very person's, on another site, "
                "give the email address that they have there, or none if they have none."
            )
        self.answer = signing.Signer(salt="same person").signature(f"{login.pk} {is_in_use(login)}")
        if self.cleaned_data["same_person"] != self.answer:
            raise ValidationError("This username is taken. Choose another, or confirm below that it is this person's.")

    def _can_be(self, login: User) -> bool:
        """A member's address shows in the list, so an admin must know that of a login which is not in their charge."""
        email = self.cleaned_data["email"]
        if may_manage(self.admin, login):
            return not email or email.lower() == login.email.lower()
        return not login.is_superuser and email.lower() == login.email.lower()

    def save(self) -> tuple[User, str]:
        """Returns the login, and its password if it is new."""
        username = self.cleaned_data["username"]
        password = add_member(self.site, username, *self.chosen())
        user = login_named(username)
        assert user
        if password:
            set_email(user, self.cleaned_data["email"])
        return user, password


class MemberForm(EditForm, MembershipFields):
    def __init__(self, viewer: Viewer, admin: User, member: Membership, data: Any) -> None:
        stored = {"email": member.user.email, "role": member.role, "worker": member.worker_id}
        super().__init__(viewer, admin, data, initial=stored | {"teams": list(member.teams.all())})
        self.member = member
        if not may_manage(admin, member.user):
            self.fields["email"].disabled = True
            self.fields["email"].help_text = "They also have rights elsewhere. Ask an admin of the installation."

    def save(self) -> None:
        user = self.member.user
        if self.edits.keys() - {"email"}:
            if user == self.admin:
                raise ValidationError("Ask another admin to change your own role.")
            role, worker, teams = self.chosen()
            # Whoever was limited to teams that are now gone does not get all of them by a change of role.
            stays_limited = not self.member.all_teams and "teams" not in self.edits and role in ROLES_WITH_TEAMS
            set_role(self.site, user, role, worker, teams if teams or stays_limited else None)
        if "email" in self.edits:
            set_email(user, self.edits["email"])
