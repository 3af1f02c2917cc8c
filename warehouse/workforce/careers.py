"""Which team, role and employer a worker had on a day."""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from warehouse.workforce.models import PLACE, Correction, Posting, RosterEntry, Shift, Worker

NO_PLACE: dict[str, Any] = {"team_id": None, "role_id": None, "employer": ""}


class Career:
    """One worker's postings, given in their default order. A `name` is one of PLACE."""

    def __init__(self, postings: Iterable[Posting]) -> None:
        self.postings: dict[str, list[Posting]] = {name: [] for name in PLACE}
        for posting in postings:
            self.postings[posting.field].append(posting)

    def add(self, posting: Posting) -> None:
        insort(self.postings[posting.field], posting, key=lambda each: (each.since, each.decided_at))

    def on(self, day: date, name: str) -> Posting | None:
        postings = self.postings[name]
        count = bisect_right(postings, day, key=lambda posting: posting.since)
        return postings[count - 1] if count else None

    def given_place(self, rows: Sequence[RosterEntry | Correction], day: date) -> dict[str, Any]:
        """The team, role and employer, each from the first of a shift's rows that names one.

        A roster's or a correction's word gives way to a move that was decided after it.
        """
        place = {}
        for name in PLACE:
            posting = self.on(day, name)
            standing = (row for row in rows if not _gives_way(row, posting))
            place[name] = next(filter(None, (getattr(row, name) for row in standing)), NO_PLACE[name])
        return place

    def fill_in(self, shift: Shift, old: Shift | None, worker: Worker) -> None:
        """Gives the shift what its own rows leave open."""
        for name in PLACE:
            posting = self.on(shift.date, name)
            if posting and posting.kind != Posting.Kind.EARLIER:
                value = posting.value
            else:
                # Without a dated word on it, a past shift keeps what the worker was then.
                value = getattr(old, name, None) or getattr(posting or worker, name)
            setattr(shift, name, getattr(shift, name) or value)


def _gives_way(row: RosterEntry | Correction, posting: Posting | None) -> bool:
    said_at = row.created_at if isinstance(row, Correction) else row.placed_at
    return posting is not None and posting.kind == Posting.Kind.MOVE and posting.decided_at >= said_at


def history_of(worker: Worker) -> list[dict[str, Any]]:
    """The team, role and employer from each day on which one was posted. `pk` is that of the day's latest posting."""
    postings = list(worker.postings.select_related("team", "role"))
    career, rows = Career(postings), []
    for day, latest in {posting.since: posting for posting in postings}.items():
        row = {"pk": latest.pk, "since": day}
        for name in PLACE:
            source = career.on(day, name) or next(iter(career.postings[name]), worker)
            row[name.removesuffix("_id")] = getattr(source, name.removesuffix("_id"))
        rows.append(row)
    return rows
