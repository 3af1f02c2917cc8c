"""Which measured shifts an action removes or changes, counted where shifts are written."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from warehouse.periods import Period
from warehouse.workforce.models import Assignment, Shift, Worker, overlapping
from warehouse.workforce.shift_log import (
    MEASURED,
    REMEMBERED,
    REPORTED,
    ShiftLog,
    ShiftState,
    current_log,
    logged_transaction,
    writing_to,
)

BATCH_SHIFTS = 5000
MAY_BE_FILLED_IN = {"team_id", "role_id", "employer"}


@dataclass
class Consequences:
    """Each list has the date of every such shift."""

    removed: list[date] = field(default_factory=list)
    changed: list[date] = field(default_factory=list)
    frozen: list[date] = field(default_factory=list)  # would change, but their positions have expired
    warnings: list[str] = field(default_factory=list)
    is_upper_bound: bool = False  # `changed` has every shift that may be changed or removed

    def __bool__(self) -> bool:
        return bool(self.removed or self.changed or self.warnings)

    def in_words(self, *, done: bool = False) -> list[str]:
        """Sentences that say what will happen, or what did."""
        removes, changes = ("removed", "changed") if done else ("removes", "changes")
        if self.is_upper_bound:
            changes = "may change or remove up to"
        parts = [
            f"{verb} {shifts_in_words(dates)}"
            for verb, dates in ((removes, self.removed), (changes, self.changed))
            if dates
        ]
        sentences = [f"This {' and '.join(parts)}."] if parts else []
        return [*sentences, *self.warnings, *self.limits()]

    def limits(self) -> list[str]:
        """Sentences that say what the action cannot do."""
        if not self.frozen:
            return []
        return [f"The figures of {shifts_in_words(self.frozen)} stay as they are, because the positions have expired."]

    def summary(self) -> dict[str, object]:
        dates = [*self.removed, *self.changed]
        return {
            "removed": len(self.removed),
            "changed": len(self.changed),
            "frozen": len(self.frozen),
            "first_date": min(dates).isoformat() if dates else None,
            "last_date": max(dates).isoformat() if dates else None,
            "warnings": self.warnings,
            "is_upper_bound": self.is_upper_bound,
        }

    @property
    def agreement(self) -> str:
        """What a form sends back to say that its user has seen these."""
        return f"{len(self.removed)} {len(self.changed)} {self._warnings_digest}"

    def is_within(self, agreement: str) -> bool:
        try:
            removed, changed, warnings = agreement.split()
            most_removed, most_in_all = int(removed), int(removed) + int(changed)
        except ValueError:
            return False
        in_all = len(self.removed) + len(self.changed)
        same_warnings = not self.warnings or warnings == self._warnings_digest
        return len(self.removed) <= most_removed and in_all <= most_in_all and same_warnings

    @property
    def _warnings_digest(self) -> str:
        return hashlib.sha256("\n".join(self.warnings).encode()).hexdigest()[:16]


class NotAgreed(Exception):
    def __init__(self, consequences: Consequences) -> None:
        self.consequences = consequences


def require_agreement(log: ShiftLog, agreement: str) -> None:
    """Raises NotAgreed if the logged action has done more than its user intended or agreed to."""
    found = consequences_of(log)
    surprises = consequences_of(log, leaving_out=log.intended) if log.intended else found
    if surprises and not found.is_within(agreement):
        raise NotAgreed(found)


def shifts_in_words(dates: Collection[date]) -> str:
    first, last = (f"{day.day} {day:%b %Y}" for day in (min(dates), max(dates)))
    span = first if first == last else f"{first} to {last}"
    return f"{len(dates):,} measured shift{'' if len(dates) == 1 else 's'} ({span})"


@contextmanager
def watching(before_commit: Callable[[ShiftLog], None] | None = None) -> Iterator[ShiftLog]:
    """Logs what is done to measured shifts within it, for `consequences_of`."""
    log = ShiftLog(before_commit)
    token = current_log.set(log)
    try:
        yield log
    finally:
        current_log.reset(token)


@contextmanager
def counting(*, dry_run: bool = False) -> Iterator[Consequences]:
    """One transaction, after which the yielded object is filled in. A dry run is rolled back.

    Otherwise it adds to the log of the request that it is part of.
    """
    found, outer = Consequences(), current_log.get()
    with nullcontext(outer) if outer and not dry_run else watching() as log, logged_transaction():
        yield found
        vars(found).update(vars(consequences_of(log)))
        if dry_run:
            transaction.set_rollback(True)


def intend(shifts: Iterable[Shift]) -> None:
    """These are what the user asked to change, so they alone are no reason for a question."""
    if log := current_log.get():
        log.intended.update(shift.pk for shift in shifts)


def note_changed(shifts: QuerySet[Shift]) -> None:
    """Counts shifts whose figures change although they are not measured again, such as their hours by zone."""
    with writing_to(shifts, outdated=True):
        pass


def note_may_change(shifts: QuerySet[Shift]) -> None:
    """For an action of which only the next analysis finds out which of these shifts it changes."""
    if dates := list(shifts.filter(MEASURED, frozen=False).order_by().values_list("date", flat=True)):
        warn(f"The next analysis may change up to {shifts_in_words(dates)}.")


def warn(sentence: str) -> None:
    """Another loss that the user must agree to first."""
    with logged_transaction():
        if (log := current_log.get()) and sentence not in log.warnings:
            log.warnings.append(sentence)


def consequences_of(log: ShiftLog, leaving_out: Collection[int] = ()) -> Consequences:
    """Compares the logged shifts with what is stored now."""
    found, gone = Consequences(warnings=list(log.warnings)), []
    logged = [pk for pk in log.before if pk not in leaving_out]
    for first in range(0, len(logged), BATCH_SHIFTS):
        ids = logged[first : first + BATCH_SHIFTS]
        now = {state["pk"]: state for state in Shift.objects.filter(pk__in=ids).order_by().values(*REMEMBERED)}
        for pk in ids:
            before = log.before[pk]
            if pk not in now:
                gone.append(before)
            elif _differs(before, now[pk]) or (pk in log.outdated and not now[pk]["frozen"]):
                found.changed.append(before["date"])
            elif pk in log.outdated:
                found.frozen.append(before["date"])
    for before, successor in zip(gone, _successors(gone), strict=True):
        if successor is None:
            found.removed.append(before["date"])
        elif successor == before["worker_id"]:
            found.changed.append(before["date"])
    return found


def _differs(before: ShiftState, now: ShiftState) -> bool:
    """A first team, role or employer adds to a shift, and changes nothing that was said of it."""
    compared = [name for name in REPORTED if before[name] or name not in MAY_BE_FILLED_IN]
    drives_differs = bool(before["role__drives"]) != bool(now["role__drives"])
    return drives_differs or any(before[name] != now[name] for name in compared)


def _successors(gone: list[ShiftState]) -> Iterator[int | None]:
    """The worker who has a shift in each deleted one's place: its own, or the wearer of the tag that stood in."""
    if not gone:
        return
    around = overlapping(Period.around(_period(state) for state in gone))
    stand_ins = {state["worker_id"]: state["worker__code"] for state in gone if _is_of_stand_in(state)}
    wearers = defaultdict(list)
    for row in Assignment.objects.filter(around, site=gone[0]["site_id"], tag__code__in=stand_ins.values()).values(
        "tag__code", "worker_id", "start", "end"
    ):
        wearers[row["tag__code"]].append(row)
    workers = {state["worker_id"] for state in gone} | {row["worker_id"] for rows in wearers.values() for row in rows}
    shifts = defaultdict(list)
    for shift in Shift.objects.filter(around, worker__in=workers).order_by().values("worker_id", "start", "end"):
        shifts[shift["worker_id"]].append(_period(shift))
    for state in gone:
        period = _period(state)
        candidates = [(state["worker_id"], period)]
        if _is_of_stand_in(state):
            candidates += [(row["worker_id"], _period(row) & period) for row in wearers[state["worker__code"]]]
        yield next((pk for pk, part in candidates if any(part & each for each in shifts[pk])), None)


def _is_of_stand_in(state: ShiftState) -> bool:
    return state["worker__origin"] == Worker.Origin.STAND_IN


def _period(row: Mapping[str, Any]) -> Period:
    return Period.between(row["start"], row["end"])
