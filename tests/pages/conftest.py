import pytest

from tests import made_up


@pytest.fixture(scope="session")
def forecast(sqlite_api):
    """The second of two, so that it has a history."""
    id = sqlite_api.put_election(made_up.ELECTION, made_up.POLLS)
    sqlite_api.forecast(id, draws=4000, as_of="2026-09-10")
    return sqlite_api.forecast(id, draws=4000)


@pytest.fixture(scope="session")
def awkward(sqlite_api):
    id = sqlite_api.put_election(made_up.awkward(made_up.ELECTION), made_up.awkward(made_up.POLLS))
    sqlite_api.forecast(id, draws=1000)
    return sqlite_api.forecast(id, draws=1000)


@pytest.fixture(scope="session")
def single_seats(sqlite_api):
    return sqlite_api.forecast(sqlite_api.put_election(made_up.SINGLE_SEATS, made_up.POLLS), draws=1000)
