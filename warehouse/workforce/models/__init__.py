from warehouse.workforce.models.hours import (
    Correction,
    DeletedShift,
    RosterEntry,
    Shift,
    ShiftPattern,
    ShiftQuerySet,
    overlapping,
)
from warehouse.workforce.models.people import PLACE, Alias, JobRole, Placed, Posting, Team, Worker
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
    "Placed",
    "Posting",
    "RosterEntry",
    "Shift",
    "ShiftPattern",
    "ShiftQuerySet",
    "Team",
    "Worker",
    "overlapping",
]
