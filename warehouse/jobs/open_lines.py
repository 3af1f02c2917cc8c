"""Which of a job's lines are still open, as its uploads follow each other."""

from collections import Counter
from collections.abc import Iterable, Sequence

from warehouse.jobs.models import NUMBER_REUSED_AFTER_MS, Line

# A shorter id counts the lines within a job, and so comes again with the job's number. A longer one is a task's own.
MAX_LINE_NUMBER_CHARS = 5


class OpenLines:
    """Follows one job's number. A confirmation closes a line that was listed before it.

    Lines that are listed after their confirmation are either a stale list or new work under the same number.
    """

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._listed_at: set[str] = set()  # the locations of every list since the number was last used anew
        self._confirming: set[tuple] = set()  # the done lines that came in answer to those lists
        self._of_earlier_use: set[tuple] = set()

    def close(self, done: Sequence[Line]) -> None:
        """Takes the done lines that no earlier upload told."""
        if self.lines:
            # Older history may be uploaded late. The margin allows for a wrong time zone.
            since_ms = (_opened_after_ms(self.lines) or 0) - NUMBER_REUSED_AFTER_MS
            done = [line for line in done if (line.ms or 0) >= since_ms]
            self._confirming.update(line.confirmation for line in done)
            self.lines = _without(self.lines, done)

    def cancel(self, cancelled: Sequence[Line]) -> None:
        """A cancellation without an id or a location is that of the whole job."""
        whole_job = any(not (line.id or line.location) for line in cancelled)
        self.lines = [] if whole_job else _without(self.lines, cancelled)

    def relist(self, rows: Sequence[Line], earlier_done: Sequence[Line], received_ms: int) -> None:
        """Takes an upload's rows, which include open ones. They replace the open lines, or with ids, add to them."""
        listed = [line for line in rows if line.is_open]
        settled = self._done_in_this_use(listed, earlier_done, received_ms)
        if settled is None:
            self._listed_at, self._confirming = set(), set()
            self._of_earlier_use = {line.confirmation for line in earlier_done}
            settled = []
        self._listed_at |= _locations(listed)
        ids = {line.id for line in listed}
        kept = [old for old in self.lines if old.id and any(ids) and old.id not in ids]
        done_tasks = {line.id for line in earlier_done if len(line.id) > MAX_LINE_NUMBER_CHARS}
        unconfirmed = _not_confirmed_below(rows)
        if len(unconfirmed) < len(listed):
            self._confirming.update(line.confirmation for line in rows if line.ms)
        self.lines = kept + [line for line in _without(unconfirmed, settled) if line.id not in done_tasks]

    def _done_in_this_use(self, listed: Sequence[Line], done: Sequence[Line], received_ms: int) -> list[Line] | None:
        """The done lines that the list may repeat, or None if it is new work under the same number."""
        opened_after_ms = _opened_after_ms(listed)
        since_ms = opened_after_ms or received_ms - NUMBER_REUSED_AFTER_MS
        done = [line for line in done if line.confirmation not in self._of_earlier_use]
        recent = [line for line in done if (line.ms or 0) >= since_ms]
        # A list that tells no date may be sent again at any time.
        confirming = set() if opened_after_ms else self._confirming
        done = [line for line in done if (line.ms or 0) >= since_ms or line.confirmation in confirming]
        locations = _locations(listed)
        nothing_new = locations <= self._listed_at | _locations(done)
        under_way = bool(locations & _locations(self.lines)) or (bool(recent) and _locations(recent) <= locations)
        return done if nothing_new or under_way else None


def _locations(lines: Iterable[Line]) -> set[str]:
    return {line.location.upper() for line in lines}


def _opened_after_ms(lines: Iterable[Line]) -> int | None:
    return min((line.opened_after_ms for line in lines if line.opened_after_ms), default=None)


def _not_confirmed_below(rows: Sequence[Line]) -> list[Line]:
    """The open rows of one upload, less those that a row further down confirms, as in exports that were joined.

    An open row below a done one is a further pick, unless both are the same task.
    """
    done_tasks = {(line.id, line.part) for line in rows if line.ms and len(line.id) > MAX_LINE_NUMBER_CHARS}
    below, left = Counter[tuple](), []
    for line in reversed(rows):
        key = (line.id, line.part, line.location.upper())
        if line.ms:
            below[key] += 1
        elif line.is_open and below[key]:
            below[key] -= 1
        elif line.is_open and (line.id, line.part) not in done_tasks:
            left.append(line)
    return left[::-1]


def _without(lines: Sequence[Line], others: Sequence[Line]) -> list[Line]:
    """Each of the others takes away the line with its id, or where either has none, one at its location."""
    ids, numbered = {line.id for line in others} - {""}, any(line.id for line in lines)
    to_take, left = Counter(line.location.upper() for line in others if not (line.id and numbered)), []
    for line in (line for line in lines if line.id not in ids):
        if to_take[line.location.upper()]:
            to_take[line.location.upper()] -= 1
        else:
            left.append(line)
    return left
