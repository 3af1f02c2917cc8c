"""The traces' frame and scale."""

from datetime import UTC, datetime

import numpy as np
import pytest
from django.core.exceptions import ValidationError

from analytics.alignment import decisions
from analytics.allocation.models import ShiftWork
from analytics.undoing.uploads import undo
from tests.aligning import (
    DATE,
    TURN,
    accept_all,
    add_jobs,
    add_map,
    add_traces,
    aligned,
    fix_error_m,
    routed_share,
)
from warehouse.health.alerts import alerts_of


def walked_share_of_routes(depot):
    work = ShiftWork.objects.filter(site=depot.site)
    return sum(each.routed_travel_mm for each in work) / sum(each.given_mm for each in work)


def test_frame_moves_stored_and_later_fixes_and_scale_needs_confirming(depot):
    add_traces(depot)
    true_m = sorted(row["distance_m"] for row in depot.report())
    undo(depot.site.uploads.get())
    add_traces(depot, factor=TURN, offset=12 - 7j)
    add_jobs(depot)
    add_map(depot)
    before = depot.report()

    found = accept_all(depot)
    assert fix_error_m(depot) < 0.5 and routed_share(depot) > 0.8
    assert sorted(row["distance_m"] for row in depot.report()) == pytest.approx(np.multiply(true_m, 0.94), rel=0.01)
    with pytest.raises(ValidationError, match="true units"):
        decisions.accept(found["scale"][0])

    walked_per_route = walked_share_of_routes(depot)
    accept_all(depot, map_is_true=True)
    after = depot.report()
    assert walked_share_of_routes(depot) == pytest.approx(walked_per_route, rel=0.015)
    assert sorted(row["distance_m"] for row in after) == pytest.approx(true_m, rel=0.01)
    widths = [[1 - row["distance_low_m"] / row["distance_m"] for row in rows] for rows in (before, after)]
    assert max(widths[1]) < 0.7 * min(widths[0])

    assert add_traces(depot, factor=TURN, offset=12 - 7j).new == 0
    add_traces(depot, day=1, factor=TURN, offset=12 - 7j)
    assert fix_error_m(depot, 1) < 0.5
    decisions.undo_all(depot.site)
    assert fix_error_m(depot) > 5
    assert [row["distance_m"] for row in depot.report() if row["date"] == DATE] == [row["distance_m"] for row in before]


def test_traces_in_feet_are_measured_in_metres_without_the_maps_scale(depot):
    add_traces(depot, factor=1 / 0.3048)
    add_jobs(depot)
    add_map(depot)
    assert "read in feet" in accept_all(depot)["frame"][0].summary
    assert fix_error_m(depot) < 0.5
    assert all(500 < row["distance_m"] < 3000 and not row["ridden_m"] for row in depot.report())


def test_shifted_frame_raises_an_alert_and_can_be_moved_back(depot, two_files):
    def alerts():
        return [each.text for each in alerts_of(depot.site, datetime.now(UTC))]

    add_jobs(depot, day=1, clock_s=3647)
    add_traces(depot, day=1)
    assert "frame_shift" not in aligned(depot) and alerts() == []
    add_jobs(depot, day=2, clock_s=3647)
    shifted = add_traces(depot, day=2, offset=3 + 2j)
    (shift,) = accept_all(depot)["frame_shift"]
    assert "anchor may have been moved" in alerts()[0]

    decisions.accept(shift)
    assert alerts() == [] and max(fix_error_m(depot, day) for day in range(3)) < 0.3
    undo(shifted)
    add_traces(depot, day=2)
    depot.analyse()
    assert alerts() == [] and fix_error_m(depot, 2) < 0.01


def test_routes_say_so_while_the_traces_are_not_on_the_map(depot, admin):
    def is_told():
        depot.analyse()
        return b"do not lie on the location map" in admin.get("/sites/north/jobs/routes/").content

    add_traces(depot, factor=TURN)
    add_jobs(depot)
    add_map(depot)
    aligned(depot)
    assert is_told()
    accept_all(depot)
    assert not is_told()
