from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np

from analytics.workload.charts.blocks import BLOCK_LOOKS, Blocks, looks_of
from mlcore import Status
from warehouse.periods import Period

START = datetime(2026, 3, 2, 6, 5, tzinfo=UTC)
BLOCKS = Blocks.over(Period(START, START + timedelta(hours=8)), ZoneInfo("Europe/Berlin"))


def series(*minutes_in):
    return SimpleNamespace(start=START, status=np.concatenate([[status] * 120 * count for status, count in minutes_in]))


def test_blocks_are_the_quarters_of_the_local_clock():
    assert (BLOCKS.names[0], BLOCKS.names[-1], BLOCKS.count) == ("07:00 to 07:15", "15:00 to 15:15", 33)


def test_blocks_hold_each_second_once():
    seconds = BLOCKS.seconds(series((Status.LONG_RANGE, 12), (Status.STATIONARY, 30)))
    assert seconds[:3, Status.LONG_RANGE].tolist() == [600, 120, 0] and seconds.sum() == 42 * 60


def test_block_shows_what_took_most_of_it_and_the_future_is_empty():
    shift = series(
        *[(Status.LONG_RANGE, 10), (Status.LONG_RANGE, 3), (Status.STATIONARY, 12)],
        *[(Status.NO_SIGNAL, 8), (Status.SHORT_RANGE, 7), (Status.NO_SIGNAL, 6), (Status.IN_PLACE, 9)],
    )
    looks = looks_of(BLOCKS.seconds(shift))
    labels = [BLOCK_LOOKS[look][0].replace("\N{NO-BREAK SPACE}", " ") for look in looks[:4]]
    assert labels == ["over 45 %", "15 to 30 %", "No signal", "Walking under 15 % of the time"]
    assert set(looks[4:]) == {None}
