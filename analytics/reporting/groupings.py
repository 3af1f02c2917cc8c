"""The ways to group shifts."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import date

from django.db.models import CharField, Model, QuerySet
from django.db.models.functions import Cast, Left

from analytics.reporting.columns import DAY, WORKER_PK, Cells, Column
from warehouse.sites.models import Site

WORKER_CODE, WORKER_NAME = Column("worker__shown_code"), Column("worker__shown_name")
TEAM_NAME, ROLE_NAME = Column("team__name"), Column("role__name")
EMPLOYER, WEEK = Column("employer"), Column("week")
SHIFT_NAME = Column("name")
MONTH = Column(Left(Cast("date", CharField()), 7))  # SQLite would call Python for each date that it truncates
# Whatever the grouping: what a group is known by, and what it is called.
GROUP, GROUP_NAME = Column(), Column()
Key = int | str | date | None


@dataclass(frozen=True)
class Grouping:
    """If the key is that of a record, `names` says which of that record's fields give which columns."""

    key: Column
    records: Callable[[Site], QuerySet[Model]] | None = None
    names: dict[str, Column] = field(default_factory=dict)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.key, *self.names.values()

    def named(self, site: Site, keys: Collection[Key]) -> Iterator[tuple[Key, Cells]]:
        """These keys with their names, in the order of those. The group without a team or a role comes last."""
        if self.records:
            named = self.records(site).order_by(*self.names).values_list("pk", *self.names)
            rows = [row for row in (*named, (None,) * len(self.columns)) if row[0] in keys]
        else:
            rows = [(key,) for key in sorted(key for key in keys if key is not None)]
        for row in rows:
            key, *names = row
            first, last = (names[0], names[-1]) if names else (key, key)
            cells = dict(zip(self.columns, row, strict=True))
            yield key, cells | {GROUP: first or None, GROUP_NAME: str(last or "")}


GROUPINGS = {
    "worker": Grouping(
        WORKER_PK, lambda site: site.workers.all(), {"shown_code": WORKER_CODE, "shown_name": WORKER_NAME}
    ),
    "team": Grouping(Column("team"), lambda site: site.teams.all(), {"name": TEAM_NAME}),
    "role": Grouping(Column("role"), lambda site: site.roles.all(), {"name": ROLE_NAME}),
    "employer": Grouping(EMPLOYER),
    "shift_name": Grouping(SHIFT_NAME),
    "day": Grouping(DAY),
    "week": Grouping(WEEK),
    "month": Grouping(MONTH),
}
