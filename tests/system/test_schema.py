"""Schemathesis against the API's own description. SCHEMA_EXAMPLES sets how hard it tries."""

import os
import re

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.furnished import furnish
from warehouse.accounts.models import Token, User
from warehouse.config.wsgi import application

pytestmark = pytest.mark.slow

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def one_connection():
    """As Django's test client keeps it."""
    for signal in request_started, request_finished:
        signal.disconnect(close_old_connections)
    yield
    for signal in request_started, request_finished:
        signal.connect(close_old_connections)


def test_no_server_error_and_no_answer_off_the_schema(depot, one_connection, subtests):
    ids = furnish(depot)
    headers = {"Authorization": f"Bearer {Token.issue(User.objects.get(username='north-admin'), 'Test')}"}
    headers["Accept-Encoding"] = "identity"
    User.objects.update(is_superuser=True)
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", application, headers=headers)
    for operation in (each.ok() for each in schema.get_all_operations()):
        record = re.search(r"([\w-]+)/\{id\}", operation.path)
        valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(
            max_examples=int(os.environ.get("SCHEMA_EXAMPLES", 8)),
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(valid | invalid)
        def attempt(case):
            case.path_parameters = {"code": "north"} | ({"id": ids[record[1]]} if record else {})  # noqa: B023
            with transaction.atomic():
                case.call_and_validate(headers=headers, checks=CHECKS)
                transaction.set_rollback(True)

        with subtests.test(operation.label):
            attempt()
