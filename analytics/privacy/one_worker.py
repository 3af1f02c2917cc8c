"""Erasing a worker. What is summed over whole teams may keep their part."""

from axes.utils import reset
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import F, Q, QuerySet

from analytics.alignment.people import findings_about
from analytics.privacy.archive import archive_of  # noqa: F401
from analytics.privacy.kept_files import erase_rejected_rows, uploads_waiting_with
from analytics.privacy.mentions import strike_mentions
from analytics.privacy.positions import carried_by, erase_positions
from warehouse.accounts.models import Token, User
from warehouse.audit.erasing import erase_from_log, former_logins
from warehouse.jobs.erasing import forget_lines_of
from warehouse.runs.execution import run_to_completion
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import announce_due_runs
from warehouse.sites.models import Membership, Site
from warehouse.uploads.receiving import discard
from warehouse.workforce.changes import changing, names_changed, settle_around
from warehouse.workforce.consequences import intend, warn, watching
from warehouse.workforce.models import IN_FORCE, Assignment, Worker
from warehouse.workforce.stand_ins import settle_stand_ins


def erase(worker: Worker, *, finish_imports: bool = True) -> None:
    """Accepted imports that have the worker are done first, since the rest of them is other people's.

    That waits for other processes, so turn it off inside a transaction.
    """
    site, waiting = worker.site, uploads_waiting_with(worker)
    if finish_imports:
        with watching():  # what they change is no consequence of the erasure
            for upload in waiting:
                run_to_completion(upload.run, lambda share: None, attended=False)
    with changing(site, "A worker was erased"):
        intend(worker.shifts.all())
        _restart_analyses(site)
        stopped = site.uploads.filter(pk__in=[each.pk for each in waiting], imported_at=None)
        for upload in stopped.exclude(run__state__in=ACTIVE):
            warn(f"{upload.name} is not imported and has this worker or their tag, so it is discarded too.")
            discard(upload)
        carried = carried_by(worker)
        erase_rejected_rows(worker, carried)
        erase_positions(site, carried)
        forget_lines_of(worker)
        findings_about(worker).delete()
        _erase_logins_and_mentions(worker)
        _delete_records(worker)
        names_changed(site)
        settle_stand_ins(site)


def _restart_analyses(site: Site) -> None:
    """One that is under way would store what it has read before. Without its lease, it stores nothing more."""
    running = site.runs.filter(
        state=Run.State.RUNNING, kind__in=(Run.Kind.ANALYSIS, Run.Kind.HELPING, Run.Kind.ALIGNMENT)
    )
    running.update(state=Run.State.QUEUED, lease=None, leased_until=None, attempts=0)
    transaction.on_commit(announce_due_runs)


def _erase_logins_and_mentions(worker: Worker) -> None:
    """A login that has another role, here or on another site, stays."""
    members = worker.memberships.values("user")
    others = Membership.objects.exclude(worker=worker).values("user")
    logins = User.objects.filter(Q(pk__in=members) | Q(pk__in=former_logins(worker)), is_superuser=False)
    ids = list(logins.exclude(pk__in=others).values_list("pk", flat=True))
    gone = User.objects.filter(pk__in=ids)
    strike_mentions(worker, gone)
    erase_from_log(worker, ids)
    worker.site.subscriptions.filter(user__in=members).delete()
    Token.objects.filter(site=worker.site, user__in=members).delete()
    _delete_logins(gone)


def _delete_logins(logins: QuerySet[User]) -> None:
    if not (keys := {str(login.pk) for login in logins}):
        return
    sessions = [each.pk for each in Session.objects.iterator() if each.get_decoded().get(SESSION_KEY) in keys]
    Session.objects.filter(pk__in=sessions).delete()
    for login in logins:
        reset(username=login.username)  # their failed attempts
    logins.delete()


def _delete_records(worker: Worker) -> None:
    held = list(worker.assignments.filter(IN_FORCE))
    for each in held:
        # Whoever handed the tag on does not get it back.
        cut_short = Assignment.objects.filter(IN_FORCE, tag=each.tag_id, end=each.start, planned_end__gt=each.start)
        cut_short.update(planned_end=F("end"))
    files = [each.file for each in worker.artifacts.all()]
    files += [file for each in worker.uploads.all() for file in (each.file, each.rejects)]
    worker.shifts.all().discard()
    worker.uploads.all().delete()
    worker.delete()
    for file in files:
        file.delete(save=False)
    settle_around(held)
