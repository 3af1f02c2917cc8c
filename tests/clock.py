"""A clock that tests set."""

from datetime import UTC, datetime

from django.utils import timezone

DAY = "2026-03-02"


class Clock:
    """Times are those of the site's wall clock on one day, such as "08:20"."""

    def __init__(self, site, monkeypatch):
        self._zone, self._monkeypatch = site.zone, monkeypatch

    def at(self, time):
        return datetime.fromisoformat(f"{DAY} {time}").replace(tzinfo=self._zone).astimezone(UTC)

    def set(self, time):
        now = self.at(time)
        self._monkeypatch.setattr(timezone, "now", lambda: now)
        return now
