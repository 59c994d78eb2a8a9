import pytest

from tests.running import Postgres


@pytest.fixture(scope="module")
def database():
    """A server of its own, for tests that stop or freeze it."""
    with Postgres() as server:
        yield server
