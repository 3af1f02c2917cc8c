"""Taking in a phone's batch. It is one row, quick to write, and holds only what lies within the worker's shifts."""

import hashlib
from collections.abc import Iterable
from datetime import timedelta

import numpy as np
from django.utils import timezone

from mlcore.pdr.beside_tag import MAX_CLOCK_ERROR_S
from warehouse.accounts.models import Token
from warehouse.periods import ALWAYS, Period, from_ms, to_ms
from warehouse.pushes.models import PushedBatch, PushToken
from warehouse.readers.phones.pushes import Push
from warehouse.workforce.models import Shift, overlapping

OUTSIDE_SHIFTS = (
    "You have no shift at this time, so nothing is kept until one begins. If you are at work, tell your manager, "
    "and check this phone's clock."
)


def token_with(secret: str) -> PushToken | None:
    return PushToken.objects.filter(digest=Token.digest_of(secret)).first()


def store_push(token: PushToken, push: Push) -> str:
    """Returns what the phone's owner should be told, if anything."""
    if not len(push.samples):
        return ""
    now = timezone.now()
    samples = within(push.samples, [Period(ALWAYS.start, now + timedelta(seconds=MAX_CLOCK_ERROR_S))])
    samples = within(samples, shifts_around(token.worker_id, samples))
    if not len(samples):
        return OUTSIDE_SHIFTS
    session = hashlib.sha256(ascii(push.session).encode()).hexdigest()[:16]
    PushedBatch.objects.create(
        site_id=token.site_id, worker_id=token.worker_id, session=session, received_at=now, data=samples.tobytes()
    )
    return push.advice


def shifts_around(worker_id: int, samples: np.ndarray) -> list[Period]:
    """The hours of the worker's shifts from the first sample to the last. A frozen shift takes no more data."""
    if not len(samples):
        return []
    first_ms, last_ms = int(samples["t_us"].min()) // 1000, int(samples["t_us"].max()) // 1000
    near = overlapping(Period(from_ms(first_ms), from_ms(last_ms + 1)))
    shifts = Shift.objects.filter(near, worker=worker_id, frozen=False).order_by()
    return [Period(*each) for each in shifts.values_list("start", "end")]


def within(samples: np.ndarray, periods: Iterable[Period]) -> np.ndarray:
    t_ms, inside = samples["t_us"] // 1000, np.zeros(len(samples), bool)
    for period in periods:
        inside |= (to_ms(period.start) <= t_ms) & (t_ms < to_ms(period.end))
    return samples[inside]
