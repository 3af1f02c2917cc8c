from warehouse.workforce.models.hours import (
    Correction,
    DeletedShift,
    RosterEntry,
    Shift,
    ShiftPattern,
    ShiftQuerySet,
    overlapping,
    present_patterns,
)
from warehouse.workforce.models.people import PLACE, Alias, JobRole, Posting, Team, TeamRoleFields, Worker
from warehouse.workforce.models.statements import Statement
from warehouse.workforce.models.tags import IN_FORCE, Assignment, Dismissal

__all__ = [
    "IN_FORCE",
    "PLACE",
    "Alias",
    "Assignment",
    "Correction",
    "DeletedShift",
    "Dismissal",
    "JobRole",
    "Posting",
    "RosterEntry",
    "Shift",
    "ShiftPattern",
    "ShiftQuerySet",
    "Statement",
    "Team",
    "TeamRoleFields",
    "Worker",
    "overlapping",
    "present_patterns",
]
