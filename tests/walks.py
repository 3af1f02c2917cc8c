"""Traces that a reader can check by eye, made without the product's simulator."""

import numpy as np


def along(waypoints, *, speed_mps=1.2, hz=2.0, noise_m=0.1, seed=0):
    """Times and fixes of a steady walk, and its length."""
    corners = np.array(waypoints, float)
    reached_m = np.r_[0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))]
    t_s = np.arange(0, reached_m[-1] / speed_mps + 1e-9, 1 / hz)
    xy_m = np.c_[[np.interp(t_s * speed_mps, reached_m, axis) for axis in corners.T]].T
    return t_s, jittered(xy_m, noise_m, seed), t_s[-1] * speed_mps


def laps(count=3, **options):
    """Round a block of 40 by 10 m."""
    return along([(30, 15), *[(70, 15), (70, 25), (30, 25), (30, 15)] * count], **options)


def still(seconds, *, at=(50, 20), hz=2.0, noise_m=0.1, seed=0):
    t_s = np.arange(0, seconds + 1e-9, 1 / hz)
    return t_s, jittered(np.tile(np.array(at, float), (len(t_s), 1)), noise_m, seed)


def straight(*legs, hz=2.0, noise_m=0.1, seed=0):
    """Along a line, from legs of (seconds, speed at the start, speed at the end)."""
    speeds = np.concatenate([np.linspace(first, last, int(seconds * hz)) for seconds, first, last in legs])
    x_m = 5 + np.r_[0, np.cumsum(speeds) / hz]
    return np.arange(len(x_m)) / hz, jittered(np.c_[x_m, np.full_like(x_m, 20)], noise_m, seed)


def jittered(xy_m, noise_m, seed):
    return xy_m + np.random.default_rng(seed).normal(0, noise_m, xy_m.shape)


def pacing(seconds, hz=0.5):
    """To and fro along an aisle, which a tag on a shelf never does."""
    t_s, xy_m = still(seconds, hz=hz)
    return t_s, xy_m + np.outer(np.abs(t_s % 280 - 140) / 7, [1, 0])


def on_arrival(t_s, stall_s, every_s, apart_s):
    """When fixes arrive, in whole ms, over a link that stalls at the start of each period and then catches up."""
    since_s, queued_s = (t_s - t_s[0]) % every_s, np.arange(len(t_s)) * apart_s
    released_s = np.where(since_s < stall_s, (t_s - since_s + stall_s).round(3), t_s)
    return (np.maximum.accumulate(released_s - queued_s) + queued_s).round(3)


def scripted(*visits, speed_mps=1.25, noise_m=0.1, seed=0):
    """Straight from each (x, y, seconds there) to the next. Times, fixes, and when each visit began and ended."""
    places, stays_s = np.array(visits, float)[:, :2], np.array(visits, float)[:, 2]
    walks_s = np.r_[0, np.hypot(*np.diff(places, axis=0).T) / speed_mps]
    edges_s = np.cumsum(np.c_[walks_s, stays_s].ravel())
    t_s = np.arange(0, edges_s[-1] + 1e-9, 0.5)
    xy_m = np.c_[[np.interp(t_s, edges_s, np.repeat(axis, 2)) for axis in places.T]].T
    return t_s, jittered(xy_m, noise_m, seed), edges_s.reshape(-1, 2)
