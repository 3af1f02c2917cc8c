"""What a person can be doing, and the half second that each status describes."""

from enum import IntEnum

STEP_S = 0.5


class Status(IntEnum):
    """The codes are stored, so they never change."""

    NO_SIGNAL = 0
    STATIONARY = 1
    UNINTENTIONAL = 2  # shifting on the spot
    SHORT_RANGE = 3  # working at a shelf
    LONG_RANGE = 4  # walking somewhere
    RIDING = 5
    OFF_DUTY = 6  # on a break
    SUSPECT = 7  # the tag seems faulty
    ON_FOOT = 8  # these two are all that a phone can tell
    IN_PLACE = 9
    PARKED = 10  # the tag lies on its charger or untouched
    UNCERTAIN = 11  # a driver goes somewhere, on foot or on a truck without a tag

    @property
    def key(self) -> str:
        return self.name.lower()


# The network's classes, in the order of its outputs.
MOVEMENTS = (Status.STATIONARY, Status.UNINTENTIONAL, Status.SHORT_RANGE, Status.LONG_RANGE)
USUAL = (*MOVEMENTS, Status.RIDING, Status.NO_SIGNAL)
WALKED = (*MOVEMENTS[1:], Status.ON_FOOT)
TRAVELLING = (Status.LONG_RANGE, Status.ON_FOOT, Status.RIDING, Status.UNCERTAIN)
BY_PHONE = (Status.ON_FOOT, Status.IN_PLACE)
UNOBSERVED = (Status.NO_SIGNAL, Status.SUSPECT, Status.PARKED)

# What pages call them. Standing is often work, so nothing calls it idle.
LABELS = {
    Status.LONG_RANGE: "Walking",
    Status.SHORT_RANGE: "Shelf work",
    Status.UNINTENTIONAL: "Shifting",
    Status.STATIONARY: "Standing",
    Status.RIDING: "Riding",
    Status.NO_SIGNAL: "No signal",
    Status.SUSPECT: "Faulty tag",
    Status.ON_FOOT: "On foot (phone)",
    Status.IN_PLACE: "In place (phone)",
    Status.UNCERTAIN: "Walking or riding",
    Status.PARKED: "Tag not worn",
    Status.OFF_DUTY: "Off duty",
}
