"""Simulated walks, written as each app exports them."""

import io
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
import xlsxwriter

from mlcore import pdr
from mlcore.pdr.stride import Carry
from mlcore.simulation import phone

START_S = datetime(2026, 3, 2, 7, tzinfo=UTC).timestamp()
LATITUDE, LONGITUDE = 52.5163, 13.3777
# Short, quick steps, which the base model takes for longer ones.
SMALL = phone.Walker(Carry.LEG, cadence_hz=2.1, bounce_mps2=2.0, habits=2)
USUAL = phone.Walker(habits=1)


@dataclass
class Walk:
    felt: phone.SensorLog
    speed_mps: np.ndarray

    @property
    def length_m(self):
        return float(self.speed_mps.sum()) / 2

    @property
    def recording(self):
        return pdr.recording_of(self.felt.t_s, self.felt.with_gravity)

    def axes(self, values, names="xyz"):
        return pl.DataFrame(values, list(names), orient="row")

    def gps(self):
        """Due north, once a second."""
        north_m = np.r_[0, np.cumsum(self.speed_mps) / 2][:-1:2]
        t_s = np.arange(len(north_m), dtype=float)
        return t_s, LATITUDE + np.degrees(north_m / 6_371_000), self.speed_mps[::2].copy()

    def plain(self, start_s=0, **more):
        rows = self.axes(self.felt.with_gravity, ["ax", "ay", "az"]).insert_column(
            0, pl.Series("time", start_s + self.felt.t_s)
        )
        return rows.with_columns(**more).write_csv(float_precision=4).encode()

    def with_speeds(self):
        return self.plain(speed=np.repeat(self.speed_mps, 25))

    def pushes(self, start_s=START_S, *, batch=50, gravity=True, session="one"):
        """What Sensor Logger on iOS posts while it records, with its location."""
        sensors = {"accelerometer": self.felt.without_gravity}
        sensors |= {"gravity": self.felt.with_gravity - self.felt.without_gravity} if gravity else {}
        t_ns = (int(start_s * 1e9) + (self.felt.t_s * 1e9).astype(np.int64)).tolist()
        for first in range(0, len(t_ns), batch):
            part = slice(first, first + batch)
            payload = [
                {"name": name, "time": time, "values": dict(zip("xyz", row, strict=True))}
                for name, values in sensors.items()
                for time, row in zip(t_ns[part], (-values[part]).tolist(), strict=True)
            ]
            place = {"name": "location", "time": t_ns[first], "values": {"latitude": LATITUDE, "longitude": LONGITUDE}}
            yield {"messageId": first, "sessionId": session, "deviceId": "phone", "payload": [*payload, place]}

    def sensor_logger(self, *, ios=False, gravity=True, gps=True, extra=()):
        def table(t_s, rows):
            times = pl.DataFrame({"time": (t_s * 1e9).astype(np.int64) + int(START_S * 1e9), "seconds_elapsed": t_s})
            return times.hstack(rows).write_csv()

        def sensor(values):
            return table(self.felt.t_s, self.axes(-values if ios else values).select("z", "y", "x"))

        t_s, latitude, speed_mps = self.gps()
        speed_mps[:2], speed_mps[30] = -1, 130
        place = {"horizontalAccuracy": 4.0, "speed": speed_mps, "longitude": LONGITUDE, "latitude": latitude}
        files = {
            "Accelerometer.csv": sensor(self.felt.without_gravity),
            "Gyroscope.csv": sensor(self.felt.without_gravity[::-1]),
            "Annotation.csv": "",
            "Location.csv": table(t_s, pl.DataFrame(place)) if gps else "",
            "Metadata.csv": f"version,platform,standardisation\n3,{'ios' if ios else 'android'},false\n",
            **dict(extra),
        }
        if gravity and ios:
            files["Gravity.csv"] = sensor(self.felt.with_gravity - self.felt.without_gravity)
        elif gravity:
            files["TotalAcceleration.csv"] = sensor(self.felt.with_gravity)
        return zipped(files)

    def phyphox_tables(self, *, ios=False, pause_s=0):
        names = [f"{axis.upper()} (m/s^2)" if ios else f"Acceleration {axis} (m/s^2)" for axis in "xyz"]
        t_s, latitude, speed_mps = self.gps()
        speed_mps[:2] = np.nan
        half_s = len(self.speed_mps) // 4
        events = {"event": ["START", "PAUSE", "START"], "experiment time": [0.0, half_s, half_s]}
        return {
            "Accelerometer": self.axes(self.felt.with_gravity, names).insert_column(
                0, pl.Series("Time (s)", self.felt.t_s)
            ),
            "Location": pl.DataFrame(
                {"Time (s)": t_s, "Latitude (°)": latitude, "Longitude (°)": LONGITUDE}
                | {"Speed (m/s)" if ios else "Velocity (m/s)": speed_mps, "Horizontal Accuracy (m)": 4.0}
            ),
            "meta/time": pl.DataFrame(events | {"system time": START_S + np.array([0, half_s, half_s + pause_s])}),
        }

    def phyphox(self, separator=",", comma=False, **how):
        style = {"separator": separator, "float_scientific": True, "float_precision": 12}
        tables = {
            f"{name}.csv": rows.write_csv(**style).replace("e0", "E0")
            for name, rows in self.phyphox_tables(**how).items()
        }
        return zipped({name: text.replace(".", ",") if comma else text for name, text in tables.items()})

    def phyphox_workbook(self):
        with xlsxwriter.Workbook(file := io.BytesIO(), {"nan_inf_to_errors": True}) as book:
            for name, rows in self.phyphox_tables().items():
                sheet = book.add_worksheet(name.replace("meta/time", "Metadata Time"))
                for index, row in enumerate([rows.columns, *rows.rows()]):
                    sheet.write_row(index, 0, row)
        return file.getvalue()

    def sensorlog(self):
        t_s, (fix_s, latitude, speed_mps) = self.felt.t_s, self.gps()
        fix, late_s = t_s.astype(int), np.random.default_rng(0).uniform(0, 0.004, len(t_s))
        logged = pl.Series((START_S + t_s + late_s) * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "Europe/Berlin"))
        columns = {
            "loggingTime(txt)": logged.dt.strftime("%Y-%m-%d %H:%M:%S%.3f %z"),
            "locationTimestamp_since1970(s)": START_S + fix_s[fix],
            "locationLatitude(WGS84)": latitude[fix],
            "locationLongitude(WGS84)": LONGITUDE,
            "locationSpeed(m/s)": speed_mps[fix],
            "accelerometerTimestamp_sinceReboot(s)": 51234.5 + t_s,
        }
        in_g = self.axes(self.felt.with_gravity / -9.81, [f"accelerometerAcceleration{axis}(G)" for axis in "XYZ"])
        return pl.DataFrame(columns).hstack(in_g).write_csv().encode()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return file.getvalue()


def moving(speed_mps, walker=USUAL, seed=0):
    """At a speed for each half second, with busy hands in between."""
    return Walk(
        phone.simulate_sensor(np.random.default_rng(seed), walker, speed_mps, (speed_mps == 0) * 0.5), speed_mps
    )


def steady(seconds=80, speed_mps=1.3, walker=USUAL, seed=0):
    return moving(np.full(int(seconds * 2), speed_mps), walker, seed)


def stop_and_go(seconds, seed=0):
    """Speeds of walks and stands of 8 to 40 s."""
    lengths = np.random.default_rng(seed).integers(16, 80, seconds)
    return np.repeat(np.arange(seconds) % 2 * 1.3, lengths)[: seconds * 2]
