import io

import pytest

from warehouse.readers.options import ReadOptions
from warehouse.readers.spans import read_roster

HEADER = "worker,start,end,tag\n"
NIGHT = "007,2026-03-20 22:00,2026-03-21 06:00,T1\n"


def read(text):
    spans, table = read_roster(io.BytesIO(text.encode()), ReadOptions("Europe/Berlin"))
    return spans, table.rejections.reasons


@pytest.mark.parametrize(
    "text",
    [
        "Employee ID;Date;From;To;Tag No\n007;20.03.2026;22:00;06:00;T1",
        "tag,end,start,worker\nT1,2026-03-21T05:00:00Z,2026-03-20T21:00:00Z, 007 ",
        HEADER + "007,3/20/2026 10:00 PM,3/21/2026 6:00 AM,T1",
    ],
)
def test_reads_like_the_clean_file(text):
    assert read(text) == read(HEADER + NIGHT)
    assert read(text)[0][0].period.start.isoformat() == "2026-03-20T21:00:00+00:00"


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (",2026-03-02 06:00,2026-03-02 14:00", "worker is missing"),
        ("A,2026-03-02 14:00,2026-03-02 06:00", "not after the start"),
        ("A,2026-03-02 06:00,2026-04-02 14:00", "longer than 25 hours"),
        ("A,2026-03-29 02:30,2026-03-29 10:00", "does not exist"),
        ("A,2026-10-25 02:30,2026-10-25 10:00", "occurs twice"),
        ("A,2026-03-02 06:00,2026-03-02 14:00\nA,2026-03-02 13:00,2026-03-02 20:00", "overlaps"),
        ("A,2026-03-02 06:00,2026-03-02 14:00,T2\nB,2026-03-02 06:00,2026-03-02 14:00,T2", "two workers"),
    ],
)
def test_bad_rows_are_rejected_with_their_reason(rows, reason):
    spans, (rejection,) = read(HEADER + NIGHT + rows)
    assert len(spans) == 1
    assert reason in rejection["reason"] and rejection["rows"][0] == 3
