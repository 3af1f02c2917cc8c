import pytest

from footwork.bench.installation import Installation

pytestmark = pytest.mark.slow


def test_benchmark_builds_a_site_whose_year_of_pages_all_answer(tmp_path):
    with Installation(tmp_path, None) as site:
        assert site.inside("sites.add_night", 2, tmp_path) > 100_000
        assert site.cost("analyse").peak_mb > 10
        site.inside("sites.add_year")
        assert all(each["queries"] for each in site.inside("pages.time_all", 2).values())


def test_benchmark_times_the_work_that_could_get_in_the_way(tmp_path):
    with Installation(tmp_path, None) as site:
        assert all("CPU" in measured for _, measured, _ in site.inside("limits.time_all", 2))
