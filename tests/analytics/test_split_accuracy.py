"""How far the efficiency in a briefing is from the truth, over simulated pairs of weeks. `-s` prints the figures."""

from datetime import timedelta

import numpy as np
import pytest
from django.db import transaction

from analytics.briefing.happenings import Happenings
from tests.weeks import IN_JOBS_SHARE, MONDAY, store_two_weeks
from warehouse.accounts.models import User
from warehouse.sites.access import viewer_for

PICKERS, SEEDS = 30, range(1000, 1020)


@pytest.mark.slow
@pytest.mark.parametrize(
    "second_week", [{}, {"walking": 0.9}, {"volume": 1.5}, {"lines_per_order": 3}, {"far_goods": 0.2}], ids=str
)
def test_efficiency_is_near_the_truth_and_seldom_clear_by_chance(depot, admin, second_week):
    viewer, walking = viewer_for(User.objects.get(username="ada"), "north"), second_week.get("walking", 1)
    errors, clear = [], 0
    for seed in SEEDS:
        with transaction.atomic():
            store_two_weeks(depot.site, PICKERS, seed, **second_week)
            split = Happenings(viewer, (MONDAY, MONDAY + timedelta(days=6))).split
            transaction.set_rollback(True)
        errors.append(split.efficiency_m / split.now_m - (1 - 1 / walking) * IN_JOBS_SHARE)
        clear += split.efficiency_is_clear
    print(f"{second_week}: bias {np.mean(errors):+.1%}, spread {np.std(errors):.1%}, clear in {clear} of {len(SEEDS)}")
    assert abs(np.mean(errors)) < 0.03 and np.std(errors) < 0.07
    assert clear >= 15 if walking < 1 else clear <= 5
