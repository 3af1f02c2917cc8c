"""Renaming, merging and deleting teams and roles."""

from django.core.exceptions import ValidationError
from django.db import models

from warehouse.readers.problems import some_of
from warehouse.sites.models import Membership
from warehouse.spelling import is_taken
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import warn
from warehouse.workforce.models import JobRole, Team
from warehouse.workforce.people import hand_over_rows

Group = Team | JobRole


class Access(models.TextChoices):
    """What becomes of a member who is limited to just one of two teams that are merged."""

    WITHDRAW = "withdraw", "They no longer see it"
    WIDEN = "widen", "They see the whole merged team"


def noun(group: Group) -> str:
    return "team" if isinstance(group, Team) else "role"


def save_group(group: Group) -> None:
    """Files that use an earlier name still mean it."""
    with changing(group.site, "A team or role changed"):
        groups = type(group).objects.filter(site=group.site)
        if is_taken(group, "name", groups):
            raise ValidationError(f"There is already a {noun(group)} of this name. You can merge the two.")
        before = groups.filter(pk=group.pk).first()
        _take_names(group, [before.name] if before else [])
        group.save()
        group.shifts.changed(Cause.NAMES)
        if getattr(before, "drives", False) != getattr(group, "drives", False):
            group.shifts.changed(Cause.DRIVING)


def _take_names(group: Group, names: list[str]) -> None:
    """A name means one group, so any other that once had one of these gives it up."""
    taken = {name.casefold() for name in (group.name, *names)}
    for other in type(group).objects.filter(site=group.site).exclude(pk=group.pk):
        if (left := [name for name in other.former_names if name.casefold() not in taken]) != other.former_names:
            other.former_names = left
            other.save(update_fields=["former_names"])
    former = {name.casefold(): name for name in (*group.former_names, *names)}
    group.former_names = [name for folded, name in former.items() if folded != group.name.casefold()]


def delete_group(group: Group) -> None:
    """Its workers and shifts are left without one."""
    with changing(group.site, "A team or role was removed"):
        if isinstance(group, Team) and (members := _limited_to(group)):
            warn(f"These members lose this team from their list: {_usernames(members)}.")
        if getattr(group, "drives", False):
            group.shifts.changed(Cause.DRIVING)
        group.shifts.update(**{noun(group): None})
        group.delete()


def merge_groups(kept: Group, duplicate: Group, access: str = "") -> None:
    """The duplicate's workers and shifts, past ones too, become the other's, and so does its name in files."""
    if kept == duplicate:
        raise ValidationError(f"Choose two different {noun(kept)}s.")
    with changing(kept.site, "Two teams or roles were merged"):
        if isinstance(kept, Team) and isinstance(duplicate, Team):
            _settle_access(kept, duplicate, access)
        if getattr(kept, "drives", False) != getattr(duplicate, "drives", False):
            duplicate.shifts.changed(Cause.DRIVING)
        duplicate.shifts.update(**{noun(kept): kept})
        hand_over_rows(duplicate, kept)
        names = [duplicate.name, *duplicate.former_names]
        duplicate.delete()
        _take_names(kept, names)
        kept.save(update_fields=["former_names"])


def _settle_access(kept: Team, duplicate: Team, access: str) -> None:
    """Whoever saw only one of the two would see more people than before, which takes a decision."""
    partial = _limited_to(kept) ^ _limited_to(duplicate)
    if partial and not access:
        raise ValidationError(
            {"access": f"These members see only one of the two teams: {_usernames(partial)}. Choose what they see."}
        )
    Membership.teams.through.objects.filter(team=duplicate).delete()
    for member in partial:
        if access == Access.WIDEN:
            member.teams.add(kept)
        else:
            member.teams.remove(kept)


def _limited_to(team: Team) -> set[Membership]:
    return set(team.site.memberships.filter(all_teams=False, teams=team).select_related("user"))


def _usernames(members: set[Membership]) -> str:
    return some_of([member.user.username for member in members])
