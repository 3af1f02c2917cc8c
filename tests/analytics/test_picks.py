"""Which job lines are picks, and which jobs were one trip."""

import polars as pl

from analytics.picking.picks import lines_of, only_picks
from analytics.picking.trips import with_trips


def test_only_picks_count_and_jobs_that_were_batched_are_one_trip():
    def job(pk, user, *stops, kind=""):
        return pk, user, kind, [[*code.partition(">")[::2], None, 1000 * second, 1] for code, second in stops]

    jobs = [job(pk, "U9", (f"A{pk}", 100 * pk), ("PACK", 100 * pk + 1)) for pk in range(10, 20)]
    jobs += [
        job(1, "U1", ("A1", 1), ("A2", 3)),
        job(2, "U1", ("A3", 2)),
        job(3, "U1", ("A1", 4)),
        job(4, "U2", ("A1", 2)),
    ]
    jobs += [job(5, "U1", ("DOCK", 9), kind="Put-away"), job(6, "U1", ("HIGH>A1", 10))]
    picks = only_picks(lines_of(jobs), pl.Series(["A1", "PACK"]))
    trips = dict(with_trips(picks, {}).select("job", "trip").rows())
    assert trips == {1: 1, 2: 1, 3: 3, 4: 4} | {pk: pk for pk in range(10, 20)}
    # Nobody walks 20 m to the drop-off and back in a second, but a list that was confirmed at once tells no place.
    far = with_trips(picks, {"A1": 20, "A2": 20, "A3": 20})
    assert dict(far.select("job", "trip").rows()) == trips | {3: 1}
    at_once = lines_of([job(1, "U1", ("A1", 1), ("A2", 1)), job(2, "U1", ("A1", 15))])
    assert with_trips(at_once, {"A1": 20, "A2": 20})["trip"].to_list() == [1, 1, 2]
    assert picks.filter(job=10).select("key", "drop_off").rows() == [("A10", "PACK")]


def test_best_seller_at_the_end_of_the_route_is_no_drop_off():
    def lines(sku):
        stops = ([[f"A{pk}", "", None, 1000, 1], ["Z", "", None, 9000, 1, sku]] for pk in range(10))
        return lines_of((pk, "U1", "", each) for pk, each in enumerate(stops))

    assert only_picks(lines(""), pl.Series(["Z"]))["drop_off"].to_list() == ["Z"] * 10
    assert only_picks(lines("S-1"), pl.Series(["Z"]))["drop_off"].to_list() == [None] * 20
