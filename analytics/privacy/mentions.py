"""Striking a worker from prose that has no id for them: file names, and the notes and errors of uploads and runs."""

import re
from collections.abc import Callable, Collection
from typing import Any

from django.db.models import QuerySet

from warehouse.accounts.models import User
from warehouse.audit.subjects import ERASED
from warehouse.workforce.models import Worker

DISTINCT_CHARS = 4  # a shorter name may be an ordinary word, and a shorter number any count
# A name is whole unless it goes on, as `dirk` does in `dirk.meyer`. A file's extension is not part of it.
BEFORE, AFTER = r"(?<![\w@.-])", r"(?![\w@-]|\.(?!(?:csv|gz|jsonl?|parquet|txt|xlsx?|zip)\b)\w)"
# Where a short name stands: in a list, in quotes, or before a shift's date.
ITEM_BEFORE, ITEM_AFTER = r"(?:^|(?<=[:,] )|(?<=“)|(?<=by ))", r"(?=$|[,”]|\.(?: |$)| and \d| on \d)"


def names_of(workers: QuerySet[Worker]) -> set[str]:
    """Every id, name, pseudonym and alias of these workers."""
    rows = workers.values_list("code", "name", "pseudonym", "aliases__value")
    return {name for row in rows for name in row if name}


def strike_mentions(worker: Worker, logins: QuerySet[User]) -> None:
    """A name that someone else has too, or that is part of another's, stays. Call it before the worker is deleted."""
    site, uploads = worker.site, worker.site.uploads.exclude(worker=worker)
    own = names_of(site.workers.filter(pk=worker.pk)) | _login_names(logins)
    own |= set(worker.uploads.values_list("name", flat=True)) - set(uploads.values_list("name", flat=True))
    others = names_of(site.workers.exclude(pk=worker.pk)) | _login_names(User.objects.exclude(pk__in=logins))
    strike = _striker(own, others)
    _rewrite(uploads, ("name", "notes"), strike)
    _rewrite(site.runs.all(), ("reason", "summary", "errors"), strike)
    _rewrite(site.sources.all(), ("problem",), strike)
    _rewrite(site.changes.all(), ("name", "notes"), strike)
    _rewrite(site.labelled_paths.all(), ("name",), strike)
    spelled = {name.casefold() for name in own - others}
    for rows in uploads, site.saved_mappings.all():
        for pk, options in rows.filter(options__has_key="worker").values_list("pk", "options"):
            if str(options.pop("worker")).casefold() in spelled:
                rows.filter(pk=pk).update(options=options)


def _login_names(logins: QuerySet[User]) -> set[str]:
    return {name for row in logins.values_list("username", "email") for name in row if name}


def _striker(own: set[str], others: Collection[str]) -> Callable[[str], str]:
    own = {name for name in own.difference(others) if len(name) >= DISTINCT_CHARS or not name.isdecimal()}
    longer = {other for other in others if any(name in other for name in own)}

    def pattern(name: str) -> str:
        before, after = (BEFORE, AFTER) if len(name) >= DISTINCT_CHARS else (ITEM_BEFORE, ITEM_AFTER)
        return before + re.escape(name) + after

    names = re.compile("|".join(map(pattern, sorted(own | longer, key=len, reverse=True))))
    return lambda text: names.sub(lambda found: ERASED if found[0] in own else found[0], text)


def _rewrite(rows: QuerySet[Any], fields: tuple[str, ...], strike: Callable[[str], str]) -> None:
    """Each field is a text or a list of texts."""
    for name in fields:
        most_chars = rows.model._meta.get_field(name).max_length
        for pk, value in list(rows.values_list("pk", name)):
            struck = [strike(each) for each in value] if isinstance(value, list) else strike(value)[:most_chars]
            if struck != value:
                rows.filter(pk=pk).update(**{name: struck})
