"""Telling a line that hands goods over from a pick whose weight is unknown."""

import re
from functools import cached_property

from analytics.picking.floor_maps import NAMED_AS_DROP_OFF
from analytics.picking.picks import done_lines, drop_off_codes
from warehouse.jobs.models import Line
from warehouse.sites.models import Site

LINES_READ = 10_000


class Handovers:
    """Some systems list the drop-off as a line of the job. Its goods were weighed when they were picked."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def weighed(self, lines: list[Line]) -> list[Line]:
        """A job's lines, with 0 kg for those at a drop-off. A job that states no weight at all stays unweighed."""
        if all(line.weight_kg is None for line in lines):
            return lines
        first = lines[0].location
        return [
            line._replace(weight_kg=0)
            if line.weight_kg is None and line.location != first and self._is_drop_off(line)
            else line
            for line in lines
        ]

    def _is_drop_off(self, line: Line) -> bool:
        code = line.location.upper()
        return bool(not line.sku and re.match(NAMED_AS_DROP_OFF, code)) or code in self._codes

    @cached_property
    def _codes(self) -> set[str]:
        return set(drop_off_codes(done_lines(self._site, LINES_READ)))
