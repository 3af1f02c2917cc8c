"""Who works in the demo, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta

import numpy as np

from mlcore.simulation.crew import PlannedShift
from warehouse.sites.models import Site
from warehouse.workforce import breaks

PATTERNS = {"Early": (6, 14, "10:00-10:30"), "Late": (14, 22, "18:00-18:30"), "Night": (22, 6, "02:00-02:30")}
# The team, the role, how the simulator plays it, and the truck's tag.
CREW = [
    *[("Picking", "Picker", "picker", "")] * 4,
    *[("Packing", "Packer", "packer", "")] * 2,
    ("Inbound", "Truck driver", "operator", "TRUCK-1"),
    ("Inbound", "Pallet mover", "porter", "PALLET-1"),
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


def add_patterns(site: Site) -> None:
    for name, (start, end, pauses) in PATTERNS.items():
        site.patterns.create(name=name, starts_at=time(start), ends_at=time(end), breaks=pauses)


def shifts_on(site: Site, first_day: date, day: int) -> Iterator[PlannedShift]:
    """Now and then someone stays late, swaps a flat tag, or forgets the kiosk. The night's truck has no tag."""
    for rank, pattern in enumerate(site.patterns.all()):
        period = pattern.on(first_day + timedelta(days=day), site)
        assert period
        pauses = [
            (each.start.timestamp(), each.end.timestamp()) for each in breaks.within(pattern.breaks, period, site.zone)
        ]
        for place, (*_, role, truck) in enumerate(CREW):
            number = rank * len(CREW) + place
            worker_rng, day_rng, event = (
                np.random.default_rng(number),
                np.random.default_rng([number, day]),
                (number * 5 + day * 11) % 41,
            )
            yield PlannedShift(
                Member(number).code,
                role,
                period.start.timestamp(),
                period.end.timestamp(),
                seed=day * 100 + number,
                pace=worker_rng.uniform(0.45, 1.1) * day_rng.uniform(0.9, 1.1) * (1 + 0.15 * np.sin(day)),
                breaks_s=pauses,
                overtime_s=day_rng.uniform(1500, 3000) if event == 5 and not truck else 0,
                scans=event != 10,
                swap_s=9000 if event == 15 else None,
                truck="" if (pattern.name, role) == ("Night", "operator") else truck,
            )
