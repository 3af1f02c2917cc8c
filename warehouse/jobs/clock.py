"""The correction of the WMS's clock. Uploads keep the times that they stated, and jobs get the corrected ones."""

from bisect import bisect_right
from dataclasses import dataclass

from warehouse.jobs.models import ClockCorrection, Line
from warehouse.sites.models import Site


@dataclass(frozen=True)
class WmsClock:
    """Each period is a stated time, and how far ahead the clock is from then, in ms. The first also holds before."""

    periods: list[list[int]]

    @classmethod
    def of(cls, site: Site) -> "WmsClock":
        return cls(ClockCorrection.objects.filter(site=site).values_list("periods", flat=True).first() or [])

    def corrected_ms(self, stated_ms: int) -> int:
        if not self.periods:
            return stated_ms
        index = bisect_right(self.periods, stated_ms, lo=1, key=lambda period: period[0]) - 1
        return stated_ms - self.periods[index][1]

    def corrected(self, lines: list[Line]) -> list[Line]:
        if not self.periods:
            return lines
        return [line if line.date_only else self._corrected_line(line) for line in lines]

    def _corrected_line(self, line: Line) -> Line:
        return line._replace(
            start_ms=line.start_ms and self.corrected_ms(line.start_ms), ms=line.ms and self.corrected_ms(line.ms)
        )
