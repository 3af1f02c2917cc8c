"""Fields that several of the workforce's pages have."""

from typing import Any

from django import forms

from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.models import JobRole, Team, TeamRoleFields, Worker
from warehouse.workforce.naming import without_stand_ins


class WorkerField(forms.ModelChoiceField):
    """Offers nobody until `offer_workers` is called."""

    def __init__(self, **options: Any) -> None:
        super().__init__(Worker.objects.none(), empty_label="", **options)

    def label_from_instance(self, worker: Any) -> str:
        label = f"{worker.name} ({worker.code})" if worker.name else worker.code
        return f"{label}, left" if worker.has_left else label


def offer_workers(form: forms.BaseForm, viewer: Viewer, but: Worker | None = None) -> None:
    for field in form.fields.values():
        if isinstance(field, WorkerField):
            field.queryset = without_stand_ins(viewer.sees(Worker)).exclude(pk=but.pk if but else 0)


def _suggesting(label: str, names: str) -> forms.CharField:
    return forms.CharField(label=label, max_length=100, required=False, widget=forms.TextInput({"list": names}))


class TeamRoleForm(forms.Form):
    team_name = _suggesting("Team", "teams")
    role_name = _suggesting("Role", "roles")
    employer_name = _suggesting("Agency or employer", "employers")

    @staticmethod
    def showing(placed: TeamRoleFields) -> dict[str, Any]:
        return {"team_name": placed.team or "", "role_name": placed.role or "", "employer_name": placed.employer}

    def place(self, site: Site) -> dict[str, Any]:
        """Makes a team or role that is new."""
        team, role = self.cleaned_data["team_name"], self.cleaned_data["role_name"]
        return {
            "team": Team.named(site, team) if team else None,
            "role": JobRole.named(site, role) if role else None,
            "employer": self.cleaned_data["employer_name"],
        }


def suggestions(viewer: Viewer) -> dict[str, Any]:
    employers = viewer.sees(Worker).exclude(employer="").order_by("employer").values_list("employer", flat=True)
    return {
        "suggestions": {"teams": viewer.sees(Team), "roles": viewer.sees(JobRole), "employers": employers.distinct()}
    }
