"""Taking one person out of the log. That something was viewed or changed stays."""

from collections.abc import Collection

from django.db.models import Q

from warehouse.audit.models import Entry
from warehouse.audit.subjects import ERASED, without_identity
from warehouse.workforce.models import Worker


def former_logins(worker: Worker) -> set[int]:
    """The ids of the logins that the log knows as this worker's, even if they are no longer members."""
    acted = worker.log.filter(by_worker=True).values_list("user", flat=True)
    return {pk for pk in (*acted, *worker.log.values_list("login", flat=True)) if pk}


def erase_from_log(worker: Worker, login_ids: Collection[int]) -> None:
    """Removes the worker's and the logins' identities from the log. Call it before they are deleted."""
    entries = Entry.objects.filter(Q(worker=worker) | Q(user__in=login_ids) | Q(login__in=login_ids))
    for address in set(entries.values_list("address", flat=True)):
        entries.filter(address=address).update(address=without_identity(address))
    entries.filter(Q(worker=worker, by_worker=True) | Q(user__in=login_ids)).update(who=ERASED, user=None)
    worker.log.update(login=None)
