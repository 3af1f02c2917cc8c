"""Pseudonyms and erasure on PostgreSQL, while Celery workers import and analyse."""

import pytest
import requests

from tests.depot import Depot, as_csv
from tests.system.installation import eventually
from tests.system.stacks import Production

pytestmark = pytest.mark.services

WORKERS = 12


def test_switch_and_erasure_during_an_analysis(tmp_path, db):
    def erase(pk):
        with requests.Session() as session:
            session.trust_env = False
            address = f"http://127.0.0.1:{stack.port}/api/v1/sites/north/worker-data/{pk}/"
            return session.delete(address, headers={"Authorization": f"Bearer {stack.token}"}).status_code

    def analysing():
        return stack.sql("SELECT id FROM runs_run WHERE kind = 'analysis' AND state = 'running'")

    def settled_rows():
        eventually(lambda: not stack.sql("SELECT id FROM runs_run WHERE state IN ('queued', 'running')"))
        return stack.call("GET", "workload/")["results"]

    def work(day):
        rows = (f"Zoë-{each},{day} 08:00,{day} 08:10,T{each}" for each in range(WORKERS))
        stack.upload("roster", "\n".join(["worker,start,end,tag", *rows]))
        stack.upload("jobs", f"job,worker,location,time\nJ-{day},Zoë-0,B1,{day} 08:05")
        settled_rows()
        stack.upload("traces", as_csv(*(walks.walk(f"T{each}", f"{day} 08:00", 10) for each in range(WORKERS))))
        eventually(analysing)

    walks = Depot("walks", "UTC")
    with Production(tmp_path) as stack:
        work("2026-03-02")
        keys = stack.sql("SELECT id, code FROM workforce_worker ORDER BY id")
        stack.call("PATCH", "", json={"shows": "pseudonyms"})
        rows = settled_rows()
        assert stack.sql("SELECT id, code FROM workforce_worker ORDER BY id") == keys
        assert len(rows) == WORKERS and all(row["distance_m"] and row["id"] > 10**14 for row in rows)
        assert "Zoë" not in str(rows)

        work("2026-03-03")
        assert erase(next(pk for pk, code in keys if code == "Zoë-0")) == 204
        rows = settled_rows()
        assert [round(row["distance_m"], -2) for row in rows] == [600] * 2 * (WORKERS - 1)
        assert stack.sql("SELECT errors FROM runs_run WHERE state = 'failed'") == []
        assert stack.sql("SELECT hour FROM traces_traceblock JOIN traces_tag t ON t.id = tag_id AND code = 'T0'") == []
        for (table,) in stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            assert stack.sql(f"SELECT r::text FROM {table} r WHERE strpos(r::text, 'Zoë-0') > 0") == []
