import io

import numpy as np
import polars as pl

from warehouse.readers import traces
from warehouse.readers.options import ReadOptions


def test_parquet_is_taken_up_in_groups_by_its_rows_however_small_it_packs(monkeypatch):
    t_s = np.arange(2000)
    fixes = pl.concat(
        pl.DataFrame({"tag": f"T{n}", "time": 1_772_431_200 + t_s, "x": t_s % 50 + 1, "y": 1}) for n in range(8)
    )
    fixes.write_parquet(file := io.BytesIO())
    monkeypatch.setattr(traces, "BYTES_PER_GROUP", 200_000)
    assert file.tell() < 200_000
    reader, groups = traces.TraceReader(file, "a.parquet", ReadOptions(unit="m")), []
    take_up = reader._traces_of
    monkeypatch.setattr(reader, "_traces_of", lambda parts: groups.append(parts) or take_up(parts))

    assert sum(len(trace.fixes) for trace in reader.traces()) == 16_000
    assert len(groups) == 4
