"""Histories of the form that Sewio gives: a feed has a stream for each axis, and each stream its own datapoints."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any


def snapshots(feed: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The feed as it stood at each instant of its history. A feed without a history is its one snapshot."""
    by_instant = defaultdict(list)
    for stream in feed["datastreams"]:
        points = stream.get("datapoints") if isinstance(stream, dict) else None
        for point in points if isinstance(points, list) else ():
            at, value = (point.get("at"), point.get("value")) if isinstance(point, dict) else (None, None)
            by_instant[str(at)].append({"id": stream.get("id"), "current_value": value, "at": at})
    if not by_instant:
        yield feed
    for values in by_instant.values():
        yield feed | {"datastreams": values}
