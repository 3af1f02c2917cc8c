import pytest

from analytics.alignment.upkeep import align_now
from tests.aligning import (
    add_jobs,
    add_traces,
)
from tests.depot import ignore


@pytest.fixture
def two_files(depot):
    add_jobs(depot, clock_s=3647)
    add_traces(depot)
    align_now(depot.site, "Test", ignore)
