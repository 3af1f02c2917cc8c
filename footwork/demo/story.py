"""The demo's dates, and how much of it the site has been given. Both are files in the data folder."""

import json
import shutil
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from django.utils import timezone

from footwork.commands.terminal import write_atomically
from warehouse.files.home import home
from warehouse.periods import to_ms
from warehouse.sites.models import Site

CODE = "demo"
DAY, WEEK, HISTORY = timedelta(days=1), timedelta(weeks=1), timedelta(weeks=6)
DAY_IS_OVER_AT = time(8)  # on the next date, when the last of the night's tags has gone to sleep


@dataclass(frozen=True)
class Story:
    site: Site
    made_at: datetime
    first_day: date

    @classmethod
    def begin(cls, site: Site, days: int | None) -> "Story":
        now = timezone.now()
        today = site.local_date(now)
        story = cls(site, now, _monday(today) - HISTORY if days is None else today - days * DAY)
        shutil.rmtree(_folder(), ignore_errors=True)
        _folder().mkdir()
        (_folder() / "dates.json").write_text(json.dumps([now.isoformat(), story.first_day.isoformat()]))
        return story

    @classmethod
    def stored(cls) -> "Story | None":
        """None for a demo that an earlier version made, or whose site was deleted."""
        path, site = _folder() / "dates.json", Site.objects.filter(code=CODE, simulated=True).first()
        if not (site and path.exists()):
            return None
        made_at, first_day = json.loads(path.read_text())
        return cls(site, datetime.fromisoformat(made_at), date.fromisoformat(first_day))

    @property
    def change_day(self) -> date:
        """The Monday of the last whole week, so that the overview compares the change with the week before it."""
        return _monday(self.site.local_date(self.made_at)) - WEEK

    def end_ms(self, day: date) -> int:
        return to_ms(datetime.combine(day + DAY, DAY_IS_OVER_AT, self.site.zone))

    def current_days(self, now: datetime) -> list[date]:
        """Today, and yesterday for as long as its night lasts."""
        today = self.site.local_date(now)
        return [day for day in (today - DAY, today) if self.end_ms(day) > to_ms(now)]

    def missing_days(self, now: datetime) -> list[date]:
        """Those that are over and not yet sent whole: first the two weeks that the overview shows, newest first."""
        this_week = _monday(self.site.local_date(now))
        first, end = max(self.first_day, this_week - HISTORY), self.current_days(now)[0]
        days = (end - back * DAY for back in range(1, (end - first).days + 1))
        missing = [day for day in days if self.sent_ms(day) < self.end_ms(day)]
        return sorted(missing, key=lambda day: not this_week - 2 * WEEK <= day < this_week)

    def sent_ms(self, day: date) -> int:
        """The site has all of that day's data from before this time."""
        path = _folder() / str(day)
        return int(path.read_text()) if path.exists() else 0

    def note_sent(self, day: date, until_ms: int) -> None:
        write_atomically(_folder() / str(day), str(until_ms).encode())

    def is_done(self, step: str) -> bool:
        return (_folder() / step).exists()

    def note_done(self, step: str) -> None:
        (_folder() / step).touch()


def _folder() -> Path:
    return home() / "story"


def _monday(day: date) -> date:
    return day - day.weekday() * DAY
