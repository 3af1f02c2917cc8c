"""Telling how far long work has come."""

from collections.abc import Callable

Watch = Callable[[float], None]


def unwatched(share: float) -> None:
    """For a caller who does not ask."""


def part_of(watch: Watch, start: float, end: float) -> Watch:
    """For a step that takes the whole from one share to another."""
    return lambda share: watch(start + share * (end - start))
