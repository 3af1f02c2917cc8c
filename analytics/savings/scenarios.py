"""Saving what a manager has drawn. The real layout is only read."""

from django.core.exceptions import ValidationError
from numpy.typing import ArrayLike

from analytics.savings.models import DropOff, Scenario
from analytics.savings.renewing import request_study
from analytics.savings.sketching import with_new_aisle, with_one_way
from mlcore.routing.aisles import Aisles
from warehouse.floors.models import Floor, aisle_lines, with_twin
from warehouse.jobs.ways import MAX_OFF_AISLE_M
from warehouse.layouts.aisles import checked_corners
from warehouse.web.editing import locked

MAX_SCENARIOS = 20


def add_scenario(scenario: Scenario) -> None:
    """Checks that it changes the floor, saves it, and has it replayed."""
    site, lines = scenario.site, _lines_of(scenario.floor)
    scenario.corners = corners = checked_corners(scenario.corners).tolist()
    if scenario.kind == Scenario.Kind.DROP_OFF:
        scenario.corners = [_checked_drop_off(lines, corners)]
    elif not with_new_aisle([], corners):
        raise ValidationError("An aisle needs two different points.")
    elif scenario.kind == Scenario.Kind.ONE_WAY and with_one_way(lines, corners) == lines:
        raise ValidationError("Draw along an aisle that is there, in the direction in which it is to be walked.")
    elif (
        scenario.kind == Scenario.Kind.NEW_AISLE and Aisles(with_new_aisle(lines, corners)).parts > Aisles(lines).parts
    ):
        raise ValidationError("The new aisle touches no other. Draw it from one aisle to another.")
    with locked(site):
        if site.scenarios.count() >= MAX_SCENARIOS:
            raise ValidationError(f"There are {MAX_SCENARIOS} scenarios already. Delete one first.")
        save_scenario(scenario)
        site.forecasts.create(key=scenario.key)
        request_study(site, "A scenario was drawn")


def save_scenario(scenario: Scenario) -> None:
    """Its name and effort change no replay."""
    if scenario.site.scenarios.filter(name=scenario.name).exclude(pk=scenario.pk).exists():
        raise ValidationError(f"There is already a scenario named “{scenario.name}”.")
    scenario.save()


def delete_scenario(scenario: Scenario) -> None:
    """With the combinations that it is in."""
    with locked(scenario.site):
        for forecast in scenario.site.forecasts.all():
            if scenario.key in forecast.options:
                forecast.delete()
        scenario.delete()


def mark_drop_off(floor: Floor, corners: ArrayLike) -> DropOff:
    x_m, y_m = _checked_drop_off(_lines_of(floor), checked_corners(corners).tolist())
    with locked(floor.site):
        floor.site.drop_offs.filter(floor__in=with_twin(floor)).delete()
        request_study(floor.site, "A drop-off was marked")
        return floor.site.drop_offs.create(floor=floor, x_m=x_m, y_m=y_m)


def unmark_drop_off(drop_off: DropOff) -> None:
    drop_off.delete()
    request_study(drop_off.site, "A drop-off's mark was removed")


def _lines_of(floor: Floor) -> list:
    if not (lines := aisle_lines(with_twin(floor))):
        raise ValidationError(f"{floor} has no aisles. Draw or upload them first.")
    return lines


def _checked_drop_off(lines: list, corners: list[list[float]]) -> list[float]:
    """The last of the points, since a second click corrects the first."""
    if (off_m := Aisles(lines).spots(corners[-1])[0, 2]) > MAX_OFF_AISLE_M:
        raise ValidationError(f"That is {off_m:,.0f} m from the nearest aisle. Put it within {MAX_OFF_AISLE_M:g} m.")
    return corners[-1]
