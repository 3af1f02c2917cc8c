"""What a barcode scanner meant. It presses the keys of a US keyboard, which the computer may read as a French one."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from warehouse.sites.models import Site
from warehouse.spelling import spelled
from warehouse.traces.models import Tag
from warehouse.workforce.models import Alias, Worker
from warehouse.workforce.naming import BY_BADGE, WorkerLookup, holder_of, without_stand_ins

# The keys that differ, row by row, first without Shift and then with it.
FRENCH_KEYS = "²&é\"'(-è_çà)" "az^$" "qmù*" "w,;:!" "1234567890°" "AZ¨£" "QM%µ" "W?./§"  # fmt: skip
US_KEYS = "`1234567890-" "qw[]" "a;'\\" "zm,./" "!@#$%^&*()_" "QW{}" 'A:"|' "ZM<>?"  # fmt: skip
BY_KEY_POSITION = str.maketrans(FRENCH_KEYS, US_KEYS)
FRENCH_DIGIT = re.compile("[&é\"'(èçà]")  # without - and _, which codes have too
NO_READ = re.compile(r"(?i)no.?read|nr|\?+")  # what scanners type when they fail


class Badge(NamedTuple):
    worker: Worker
    by_position: bool  # it was found by key position, so the tag that follows is probably typed like that too


def read_badge(site: Site, typed: str, at: datetime) -> Badge | None:
    for code in _possible_codes(typed, by_position=False):
        if worker := holder_of(site, code, at):
            return Badge(worker, code != typed)
    return None


def read_tag(site: Site, typed: str, *, by_position: bool) -> Tag:
    """Finds the scanned tag, or returns an unsaved one."""
    for code in _possible_codes(typed, by_position=by_position):
        if tag := spelled(site.tags.all(), "code", code).first():
            return tag
    return Tag(site=site, code=_possible_codes(typed, by_position=by_position or bool(FRENCH_DIGIT.search(typed)))[0])


def was_ever_a_badge(site: Site, typed: str) -> bool:
    names = WorkerLookup(site)
    return any(names.holders(code, BY_BADGE) for code in _possible_codes(typed, by_position=False))


def looks_like_a_badge(site: Site, code: str) -> bool:
    """Whether an unknown code is more like the site's badges than like its tags, by its form and how it begins."""
    badges = [*site.aliases.filter(kind=Alias.Kind.BADGE).values_list("value", flat=True)]
    badges = badges or [*without_stand_ins(site.workers.all()).values_list("code", flat=True)]
    tags = list(site.tags.values_list("code", flat=True))
    # Before any tag is known, one point of likeness tells nothing.
    return _likeness(code, badges) > (_likeness(code, tags) if tags else 1)


def _likeness(code: str, others: Iterable[str]) -> int:
    """To the likest of the others: a point for the same form, and one for each first character that they share."""

    def form(text: str) -> tuple[int, bool, bool]:
        return len(text), text.isdigit(), text.isalpha()

    def points(other: str) -> int:
        pairs = zip(code.casefold(), other.casefold(), strict=False)
        return int(form(code) == form(other)) + len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max(map(points, others), default=0)


def is_no_read(typed: str) -> bool:
    return any(NO_READ.fullmatch(code) for code in _possible_codes(typed, by_position=False))


def _possible_codes(typed: str, *, by_position: bool) -> list[str]:
    """The text as typed and as a US keyboard would give it, the likelier first."""
    translated = typed.translate(BY_KEY_POSITION)
    return list(dict.fromkeys([translated, typed] if by_position else [typed, translated]))
