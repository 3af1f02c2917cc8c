"""Decisions on uncounted time: accepting overtime, naming a tag's wearer, dismissing, and taking a dismissal back."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError

from warehouse.accounts.models import User
from warehouse.periods import Period, total_s
from warehouse.sites.models import Site
from warehouse.traces import activity
from warehouse.traces.models import Tag, TagHour
from warehouse.workforce import breaks, corrections
from warehouse.workforce.changes import assign_tag, changing
from warehouse.workforce.models import Dismissal, Shift, Worker, overlapping
from warehouse.workforce.stand_ins import STANDING_IN
from warehouse.workforce.wearing import assignments_during, worn_tags

LONGEST_SWAP_S = 300  # for which someone may carry both their old tag and their new one


class Claim(NamedTuple):
    worker: Worker
    tag: Tag
    period: Period


class ClaimsRefused(ValidationError):
    def __init__(self, reasons: dict[Claim, str]) -> None:
        super().__init__(list(dict.fromkeys(reasons.values())))
        self.reasons = reasons


def accept_overtime(shift: Shift, period: Period, user: User | None = None) -> None:
    shift.refresh_from_db()
    corrections.correct(shift.worker, shift, Period.around([shift.period, period]), breaks.restored(shift.breaks), user)


def name_wearers(site: Site, claims: Sequence[Claim], user: User | None = None) -> None:
    """All of them, or none. Naming whoever has the tag already, or whose shift was cancelled, gives them a shift."""
    with changing(site, "Unclaimed tags were assigned"):
        if reasons := objections(site, claims):
            raise ClaimsRefused(reasons)
        for claim in claims:
            try:
                _grant(claim, user)
            except ValidationError as error:
                raise ClaimsRefused({claim: " ".join(error.messages)}) from error


def objections(site: Site, claims: Sequence[Claim]) -> dict[Claim, str]:
    """Why each of the claims that cannot be granted is refused."""
    by_worker = defaultdict(list)
    for claim in claims:
        by_worker[claim.worker].append(claim)
    return {claim: reason for claim in claims if (reason := _objection(site, claim, by_worker[claim.worker]))}


def _objection(site: Site, claim: Claim, of_worker: list[Claim]) -> str | None:
    worker, tag, period = claim
    held = assignments_during(period).exclude(STANDING_IN)
    if other := held.filter(tag=tag).exclude(worker=worker).first():
        return f"{other.worker} has tag {tag} in that time. Change that on their page first."
    if worker.left_on and worker.left_on < site.local_date(period.start):
        return f"{worker} had left by then. Restore them first."
    for each in of_worker:
        if each.tag != tag and total_s([each.period & period]) > LONGEST_SWAP_S:
            return f"{worker} is named for two tags at the same time. One of them was someone else's."
    # A tag that lay on its charger was not worn, whatever the roster says.
    for tag_id, part in worn_tags(held.filter(worker=worker).exclude(tag=tag), period):
        moving = activity.marked(activity.in_period(TagHour.objects.filter(tag=tag_id), part), "moving")[tag_id]
        if total_s(each & part for each in moving) > LONGEST_SWAP_S:
            return f"{worker} wore tag {site.tags.get(pk=tag_id)} in that time. Change that on their page first."
    return None


def _grant(claim: Claim, user: User | None) -> None:
    worker, tag, period = claim
    holders = set(assignments_during(period).filter(tag=tag).exclude(STANDING_IN).values_list("worker", flat=True))
    if holders - {worker.pk}:
        raise ValidationError(f"Two workers are named for tag {tag} at the same time.")
    if not holders:
        assign_tag(worker, tag.code, period.start, period.end)
    was_cancelled = worker.corrections.filter(overlapping(period), cancelled=True).exists()
    if holders or (was_cancelled and not worker.shifts.filter(overlapping(period)).exists()):
        corrections.correct(worker, None, period, [], user)


def dismiss(tag: Tag | None, shift: Shift | None, period: Period) -> None:
    Dismissal.objects.create(**_owner(tag, shift), start=period.start, end=period.end)


def restore(tag: Tag | None, shift: Shift | None, period: Period) -> None:
    """Takes back the dismissal of this time. What was dismissed before or after it stays so."""
    owner = _owner(tag, shift)
    dismissals = Dismissal.objects.filter(overlapping(period), **owner)
    rest = [part for each in dismissals for part in each.period.without([period])]
    dismissals.delete()
    Dismissal.objects.bulk_create(Dismissal(**owner, start=part.start, end=part.end) for part in rest)


def _owner(tag: Tag | None, shift: Shift | None) -> dict[str, int]:
    """Time without a tag is that of the phone of the shift's worker."""
    if tag:
        return {"site_id": tag.site_id, "tag_id": tag.pk}
    if shift:
        return {"site_id": shift.site_id, "worker_id": shift.worker_id}
    raise ValidationError("Each row needs a tag or a shift.")
