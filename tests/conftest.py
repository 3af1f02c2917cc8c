import pytest

from tests.depot import Depot
from warehouse.members.roles import add_member


@pytest.fixture
def depot(db):
    return Depot("north", "Europe/Berlin")


@pytest.fixture
def admin(depot, client):
    """A browser that is logged in as an admin of the site."""
    add_member(depot.site, "ada", "admin")
    client.force_login(depot.site.memberships.get(user__username="ada").user)
    return client


@pytest.fixture(autouse=True)
def no_heartbeat(request):
    """Its thread would wait for ever on the transaction that most tests run in. A test's `undo` leaves this be."""
    with pytest.MonkeyPatch.context() as patch:
        if "transactional_db" not in request.fixturenames:
            patch.setattr("warehouse.runs.lease.RENEW_EVERY_S", 3600)
        yield
