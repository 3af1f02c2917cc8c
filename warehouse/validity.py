"""From when a change to a site's set-up holds. The past stays, unless the change is named as a correction."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site


@dataclass(frozen=True)
class Validity:
    """What the user said. A change holds until the next dated one, but a correction replaces those up to now."""

    since: datetime | None = None
    correct_past: bool = False

    @classmethod
    def given(cls, site: Site, values: Mapping[str, Any]) -> "Validity":
        """Reads the checked values of a form, a request or an upload. A time without an offset is the site's."""
        since = datetime.fromisoformat(values["since"]) if values.get("since") else None
        if since and not since.tzinfo:
            since = since.replace(tzinfo=site.zone)
        return cls(since, bool(values.get("correct_past")))

    def start(self, now: datetime, *, used: bool) -> datetime:
        """When the change begins to hold. `used` says whether measured shifts rest on what it replaces."""
        if self.since:
            return self.since
        return now if used and not self.correct_past else ALWAYS.start


UNDATED = Validity()


def start_in_words(site: Site, start: datetime) -> str:
    """A sentence for the notice that follows a change."""
    if start <= ALWAYS.start:
        return "It holds for the past too."
    local = start.astimezone(site.zone)
    return f"It holds from {local.day} {local:%b %Y, %H:%M}. Shifts that began earlier keep their figures."
