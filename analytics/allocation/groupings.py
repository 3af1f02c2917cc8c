"""What the pages of jobs offer to group by."""

from analytics.reporting.jobs import GROUPINGS, OF_JOBS
from analytics.workload.page_state import PageState

OF_WORKERS = ("team", "role", "employer")


def offered_groupings(state: PageState, chosen: str, has_jobs: bool) -> list[str]:
    """All but those that would put everything under “Not given”."""
    empty = set(OF_WORKERS) - {name for name, *_ in state.menus(OF_WORKERS)}
    return [name for name in GROUPINGS if name == chosen or (name not in empty and (has_jobs or name not in OF_JOBS))]
