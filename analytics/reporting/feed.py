"""What the BI feeds share: flat rows with stable ids, of which a client can fetch just those that have changed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple, TypeVar

from django.db.models import Max, QuerySet, Value

from analytics.reporting.columns import SITE, Column
from analytics.reporting.figures import Figure, Formula, Row
from analytics.reporting.report import Report
from analytics.reporting.units import COUNT, TEXT
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

Records = TypeVar("Records", bound=QuerySet)

TICK = timedelta(microseconds=1)  # SQLite compares times as text, in which 0.5 is less than 0.500
CHANGED_AT = Column("changed_at")


def _stamp(site: Site, changed_at: datetime) -> str:
    """Formats a time with a Z, which needs no escaping in an address."""
    return f"{site.public_time(changed_at).astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


class Changed(Row):
    """With `id` before them and `state` after them, these are a feed's first columns."""

    deleted = Figure(COUNT, Column(Value(0)))
    updated_at = Figure(TEXT, Formula(_stamp, SITE, CHANGED_AT))


class Gone(NamedTuple):
    id: int | str
    changed_at: datetime


@dataclass(frozen=True)
class Window:
    """The changes that one answer has: those up to the `latest` when it began, and for an update, `after` a time."""

    after: datetime | None
    latest: datetime

    @property
    def before(self) -> datetime:
        return self.latest + TICK

    def of(self, records: Records) -> Records:
        records = records.filter(changed_at__lt=self.before)
        return records.filter(changed_at__gt=self.after) if self.after else records


class Feed(ABC):
    row_class: type[Row]
    title: str
    state_when_gone = ""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer

    @cached_property
    def header(self) -> list[str]:
        return Report(self.row_class, self.viewer.site, Shift.objects.none()).header

    def rows(self, dates: Mapping[str, date], since: datetime | None) -> Iterator[list[object]]:
        """With `since`, only what changed then or later, deletions included. `dates` may have `from` and `to`.

        Nothing that changes while this is read is in it, so the latest `updated_at` is safe to ask from next time.
        """
        site, stamps = self.viewer.site, [rows.aggregate(last=Max("changed_at"))["last"] for rows in self._stamped()]
        if not any(stamps):
            return
        window = Window(since and site.public_time(since) - TICK, max(filter(None, stamps)))
        yield from self._file_rows(self._changed(window, dates))
        for gone in self._gone(window) if since else ():
            yield [gone.id, 1, _stamp(site, gone.changed_at), self.state_when_gone, *[None] * (len(self.header) - 4)]

    def _file_rows(self, rows: Iterator[Row]) -> Iterator[list[object]]:
        readers = [self.row_class.declared[name].read for name in self.header]
        return ([read(row.cells) for read in readers] for row in rows)

    @abstractmethod
    def _stamped(self) -> list[QuerySet]:
        """All the site's records whose `changed_at` can tell of a change to the feed."""

    @abstractmethod
    def _changed(self, window: Window, dates: Mapping[str, date]) -> Iterator[Row]:
        """The rows that the viewer sees, and that changed within the window."""

    @abstractmethod
    def _gone(self, window: Window) -> Iterator[Gone]:
        """What was deleted, in the order of the ids. For a manager of some teams, also what may have left those."""
