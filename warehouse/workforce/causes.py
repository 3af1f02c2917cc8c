"""What can change about a shift outside its own row, and what has to be done again because of it."""

from enum import Enum, auto


class Cause(Enum):
    """A writer says only what happened, with `shifts.changed(cause)`. The sets below decide what follows."""

    FIXES = auto()  # the positions or recordings that count for it, or those of a truck beside it
    DRIVING = auto()  # whether its role drives
    RIDING_SPEED = auto()
    MODEL = auto()  # the one that it is to be measured with
    DAMAGE = auto()  # to its stored timeline or track
    TIME = auto()  # more of it has passed
    USUAL_PACE = auto()  # of its worker or role, on which its range rests
    JOBS = auto()
    LAYOUT = auto()
    NAMES = auto()  # the name or id under which it, its worker, its team or its role is shown
    MIN_COVERAGE = auto()
    RESULT = auto()  # it became final


# These change no row of the BI feed. Any other cause sends the row again.
SPLIT_INTO_JOBS_AGAIN = {Cause.JOBS, Cause.LAYOUT}
# These leave the stored figures right. Any other cause has the shift measured again, which is the safe default.
ONLY_SHOWN_DIFFERENTLY = {Cause.NAMES, Cause.MIN_COVERAGE, Cause.RESULT}
