"""Who works in the demo, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from typing import NamedTuple

import numpy as np

from mlcore.simulation.crew import PlannedShift
from warehouse.sites.models import Site
from warehouse.workforce import breaks
from warehouse.workforce.models import ShiftPattern

PATTERNS = {"Early": (6, 14, "10:00-10:30"), "Late": (14, 22, "18:00-18:30"), "Night": (22, 6, "02:00-02:30")}
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
BUSY_DAYS, BUSY_PACE = "Fri Sat", 1.4  # when the fastest pickers are off
ORDERS_ON_A_CART = 2  # since the change
FIRST_DAY_NUMBER = 100  # that of the change, so that every demo has the same days around it


class Post(NamedTuple):
    team: str
    role: str
    plays: str  # the simulator's role
    pace: float
    days_off: str
    truck: str = ""


CREW = [
    Post("Picking", "Picker", "picker", 0.6, "Sat Sun"),
    Post("Picking", "Picker", "picker", 0.75, "Sun Mon"),
    Post("Picking", "Picker", "picker", 1.3, "Fri Sat"),
    Post("Picking", "Picker", "picker", 0.9, "Tue Wed"),
    Post("Packing", "Packer", "packer", 0.9, "Sat Sun"),
    Post("Packing", "Packer", "packer", 0.7, "Wed Thu"),
    Post("Inbound", "Truck driver", "operator", 0.8, "Sat Sun", "TRUCK-1"),
    Post("Inbound", "Pallet mover", "porter", 0.7, "Sun Mon", "PALLET-1"),
]
TRUCKS = {"TRUCK-1": "ride_on", "PALLET-1": "walk_behind"}
GIVEN_NAMES = "Ada Bruno Chloé Dev Elif Farid Greta Hugo Inês Jonas Kemi Luca Mei Noor Omar Pia Quinn Rosa Sami Tomek"


@dataclass(frozen=True)
class Member:
    number: int

    @property
    def code(self) -> str:
        return f"W{self.number + 1:02}"

    @property
    def row(self) -> dict[str, str]:
        """In the list of workers."""
        names, (team, role, *_) = GIVEN_NAMES.split(), CREW[self.number % len(CREW)]
        name = f"{names[self.number * 7 % len(names)]} {chr(ord('A') + self.number * 5 % 23)}."
        employer = "Example Staffing" if self.number % 3 == 2 else ""
        aliases = {"badge": f"B{7001 + self.number}", "wms_user": f"wms{self.number + 1:02}"}
        return {"worker": self.code, "name": name, "team": team, "role": role, "employer": employer} | aliases


MEMBERS = {each.code: each for each in map(Member, range(len(PATTERNS) * len(CREW)))}


def patterns_of(site: Site) -> list[ShiftPattern]:
    """As the crews keep them, whatever a visitor makes of the site's own."""
    return [
        ShiftPattern(site=site, name=name, starts_at=time(start), ends_at=time(end), breaks=pauses)
        for name, (start, end, pauses) in PATTERNS.items()
    ]


def shifts_on(site: Site, day: date, rank: int, change_day: date) -> Iterator[PlannedShift]:
    """Those of one pattern. Now and then someone stays late, swaps a flat tag, or forgets the kiosk."""
    pattern, since_change = patterns_of(site)[rank], (day - change_day).days
    period, day_number = pattern.on(day, site), FIRST_DAY_NUMBER + since_change
    assert period
    pauses = [
        (each.start.timestamp(), each.end.timestamp()) for each in breaks.within(pattern.breaks, period, site.zone)
    ]
    weekday = WEEKDAYS[day.weekday()]
    demand = BUSY_PACE if weekday in BUSY_DAYS else 1 + 0.15 * np.sin(day_number)
    for place, post in enumerate(CREW):
        if weekday in post.days_off:
            continue
        number = rank * len(CREW) + place
        rng, event = np.random.default_rng([number, day_number]), (number * 5 + day_number * 11) % 97
        talent = np.random.default_rng(number).uniform(0.9, 1.1)
        yield PlannedShift(
            Member(number).code,
            post.plays,
            period.start.timestamp(),
            period.end.timestamp(),
            seed=day_number * 100 + number,
            pace=post.pace * talent * rng.uniform(0.9, 1.1) * demand,
            breaks_s=pauses,
            overtime_s=rng.uniform(1500, 3000) if event == 5 and not post.truck else 0,
            scans=event != 10,
            swap_s=9000 if event == 15 else None,
            truck="" if (pattern.name, post.plays) == ("Night", "operator") else post.truck,  # it has no tag
            batch=ORDERS_ON_A_CART if since_change >= 0 else 1,
        )
