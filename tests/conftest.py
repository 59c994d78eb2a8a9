import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

# First, since it acts on the engine's modules as they are imported.
if find_spec("jaxtyping"):
    from tests.shapes import check_on_import

    check_on_import("seatcast.engine")

from tests.running import Postgres, Service

# One cache for this process and every service that it starts, so that a kernel is compiled once.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".jax_cache"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--skip-missing-packages", action="store_true", help="for a machine with only the engine's"
    )


class ModuleOrSkip(pytest.Module):
    def collect(self):
        try:
            return list(super().collect())
        except self.CollectError as error:
            if not isinstance(error.__cause__, ModuleNotFoundError):
                raise
            pytest.skip(f"{error.__cause__.name} is not installed", allow_module_level=True)


def pytest_pycollect_makemodule(module_path, parent):
    skipping = parent.config.getoption("--skip-missing-packages")
    return ModuleOrSkip.from_parent(parent, path=module_path) if skipping else None


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def sqlite_service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("sqlite"), writes_per_second=5000) as service:
        yield service


@pytest.fixture(scope="session")
def postgres_service(tmp_path_factory, postgres):
    url = postgres.new_database()
    with Service(tmp_path_factory.mktemp("postgres"), database_url=url, writes_per_second=5000) as service:
        yield service


@pytest.fixture(scope="session")
def newsroom(tmp_path_factory, postgres):
    """A service with keys, for tests of what the public sees."""
    folder, url = tmp_path_factory.mktemp("newsroom"), postgres.new_database()
    with Service(folder, database_url=url, writes_per_second=5000).with_key() as service:
        yield service


@pytest.fixture(params=["sqlite", "postgres"])
def api(request):
    """A running service, on each database in turn."""
    return request.getfixturevalue(f"{request.param}_service").api


@pytest.fixture(scope="session")
def sqlite_api(sqlite_service):
    """For tests of computation, which the database has no part in."""
    return sqlite_service.api
