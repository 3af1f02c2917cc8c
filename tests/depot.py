"""A site that tests feed with files and read reports from."""

import io
from datetime import datetime

import polars as pl
from django.core.files.base import ContentFile
from PIL import Image

from analytics.reporting.workload import by_group, by_shift
from tests.walks import along, straight
from warehouse.runs.execution import analyse_now, run_to_completion
from warehouse.sites.models import Site
from warehouse.uploads.receiving import receive


def ignore(share):
    pass


def as_csv(*tables):
    return pl.concat(tables, how="diagonal").write_csv(float_precision=3)


def plan(width=200, height=100):
    image = io.BytesIO()
    Image.new("RGB", (width, height)).save(image, "PNG")
    return ContentFile(image.getvalue(), "plan.png")


class Depot:
    def __init__(self, code, timezone, **settings):
        self.site = Site.objects.create(code=code, name=code.title(), timezone=timezone, **settings)

    def fixes(self, tag, start, trace):
        """`start` is local, unless it has an offset."""
        moment = datetime.fromisoformat(start)
        start_s = moment.replace(tzinfo=moment.tzinfo or self.site.zone).timestamp()
        t_s, xy_m, *_ = trace
        return pl.DataFrame({"tag": tag, "time": start_s + t_s, "x": xy_m[:, 0], "y": xy_m[:, 1]})

    def walk(self, tag, start, minutes=2, **options):
        """At 1 m/s, so 60 m a minute."""
        return self.fixes(tag, start, straight((minutes * 60, 1, 1), **options))

    def upload(self, kind, text, *, plan=None, **options):
        upload = receive(self.site, kind, ContentFile(text.encode(), f"{kind}.csv"), options, plan=plan)
        run_to_completion(upload.run, ignore)
        upload.refresh_from_db()
        return upload

    def add(self, kind, text, **options):
        upload = self.upload(kind, text, **options)
        assert upload.state == "imported", upload.run.errors
        return upload

    def traces(self, *tables):
        return self.add("traces", as_csv(*tables))

    def roster(self, *rows):
        return self.add("roster", "\n".join(["worker,start,end,tag,name,team", *rows]))

    def analyse(self):
        return analyse_now(self.site, "Test", ignore)

    def report(self, group_by="shift"):
        assert self.analyse().errors == []
        site, shifts = self.site, self.site.shifts.all()
        return [*map(dict, by_shift(site, shifts) if group_by == "shift" else by_group(site, shifts, group_by))]

    def distances(self):
        """Per worker, to the nearest 10 m."""
        return {row["worker"]: row["distance_m"] and round(row["distance_m"], -1) for row in self.report("worker")}

    def figures(self):
        """What must not depend on how the data arrived."""
        return [{key: row[key] for key in row.keys() - {"id", "worker_id"}} for row in self.report()]


def measured_walks(count, scale=1.0, first_seed=0):
    """A file of labelled paths with only their lengths, from an installation whose metre is off by `scale`."""
    tables = []
    for seed in range(first_seed, first_seed + count):
        t_s, xy_m, true_m = along([(5, 5), (25 + seed, 5), (25 + seed, 20), (10, 20)], seed=seed)
        x, y = xy_m.T * scale
        tables.append(pl.DataFrame({"walk": f"w{seed}", "time": t_s, "x": x, "y": y, "length": true_m}))
    return as_csv(*tables)
