"""What savings rest on: scenarios, drop-offs, and bins' classes and locks."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.savings import scenarios
from analytics.savings.api import require_whole_site
from analytics.savings.bin_rules import change_rules
from analytics.savings.models import DropOff, Scenario
from warehouse.floors.models import Floor
from warehouse.jobs.models import BinRuleSheet
from warehouse.layouts.pages import chosen_floor
from warehouse.sites.access import OFFICE, STAFF
from warehouse.web.site_api import Editable, SiteViewSet
from warehouse.web.table_api import Downloadable


class OnFloor(serializers.ModelSerializer):
    floor = serializers.CharField(
        source="floor.code", required=False, allow_blank=True, help_text="Its code. A site with one floor needs none."
    )

    def floor_of(self, given: dict) -> Floor:
        view, code = self.context["view"], given.pop("floor", {}).get("code", "")
        _, floors = chosen_floor(view.request, view.viewer)
        if not code and len(floors) == 1:
            return floors[0]
        if (floor := view.viewer.sees(Floor).filter(code=code).first()) is None:
            raise serializers.ValidationError({"floor": "The site has no such floor."})
        return floor


class ScenarioSerializer(OnFloor):
    key = serializers.CharField(read_only=True, help_text="In `savings/`.")
    corners = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2),
        help_text="Points as [x, y] in metres: along the aisle, or the one of the drop-off.",
    )

    class Meta:
        model = Scenario
        fields = ["id", "key", "name", "kind", "floor", "corners", "effort_hours", "cost"]

    def validate(self, given: dict) -> dict:
        if not isinstance(stored := self.instance, Scenario):
            return given | {"floor": self.floor_of(given)}
        drawn = {"kind": stored.kind, "corners": stored.corners, "floor": {"code": stored.floor.code}}
        if any(given.pop(name, value) != value for name, value in drawn.items()):
            raise serializers.ValidationError("What a scenario changes stays as it is. Add another.")
        return given


class Scenarios(Editable, Downloadable):
    """Changes to the layout that are only replayed. Their savings are in `savings/`."""

    model, serializer_class, readers, writers = Scenario, ScenarioSerializer, OFFICE, STAFF

    def store(self, row: Scenario, given: dict) -> None:
        (scenarios.save_scenario if row.pk else scenarios.add_scenario)(row)

    def perform_destroy(self, instance: Scenario) -> None:
        scenarios.delete_scenario(instance)


class ForWholeSite(SiteViewSet):
    readers, writers = OFFICE, STAFF

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if request.method not in SAFE_METHODS:
            require_whole_site(self.viewer)


class DropOffSerializer(OnFloor):
    class Meta:
        model = DropOff
        fields = ["id", "floor", "x_m", "y_m"]

    def create(self, given: dict) -> DropOff:
        return scenarios.mark_drop_off(self.floor_of(given), [[given["x_m"], given["y_m"]]])


class DropOffs(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, ForWholeSite):
    """Where somebody has marked that a floor's trips begin and end. A new one replaces that floor's."""

    model, serializer_class = DropOff, DropOffSerializer

    def perform_destroy(self, instance: DropOff) -> None:
        scenarios.unmark_drop_off(instance)


class BinRuleChange(serializers.Serializer):
    locations = serializers.ListField(
        child=serializers.CharField(max_length=100), min_length=1, write_only=True, help_text="`*` is any characters."
    )
    bin_class = serializers.CharField(max_length=100, allow_blank=True, required=False, write_only=True)
    locked = serializers.BooleanField(allow_null=True, default=None, write_only=True)
    changed = serializers.IntegerField(read_only=True, help_text="How many bins.")


class BinRules(ForWholeSite):
    model, serializer_class, readers = BinRuleSheet, BinRuleChange, STAFF

    @extend_schema(responses={200: BinRuleChange})
    def create(self, request: Request, code: str) -> Response:
        """Gives bins a class or a lock, which proposed swaps keep to. `locations/` lists them."""
        given = self.given(BinRuleChange)
        return Response(
            {"changed": change_rules(self.viewer.site, given["locations"], given.get("bin_class"), given["locked"])}
        )
