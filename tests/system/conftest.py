import pytest

from tests.system.installation import Installation


@pytest.fixture
def footwork(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation
