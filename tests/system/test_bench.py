import psycopg
import pytest

from footwork.bench.installation import Installation
from tests.system.services import Postgres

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


def test_benchmark_adds_shifts_to_its_year_on_postgres(tmp_path):
    with Postgres(tmp_path) as server, Installation(tmp_path, server.url) as site:
        site.inside("sites.add_night", 2, tmp_path)
        site.cost("analyse")
        site.inside("sites.add_year")
        site.inside("sites.add_running_shift", 2)
        with psycopg.connect(site.env["DATABASE_URL"]) as database:
            assert database.execute('SELECT count(*) FROM workforce_shift WHERE "end" > now()').fetchone() == (2,)
