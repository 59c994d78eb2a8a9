"""What a release stored opens whole, from its database and from its backup, on SQLite and on Postgres."""

import json
import lzma
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command

from seatcast.platform.database import Storage, alembic_config
from seatcast.platform.settings import Settings
from tests.released.record import CHARTS, read_back
from tests.running import WAIT, Service, seatcast, until

FOLDER = Path(__file__).with_name("format-1")
SCHEMA = "0002"
ANSWERS = json.loads(lzma.decompress((FOLDER / "answers.json.xz").read_bytes()))


def unpacked(name, file):
    file.write_bytes(lzma.decompress((FOLDER / f"{name}.xz").read_bytes()))
    return file


def copy_into(storage, file):
    """The release's rows in the release's schema, so that Postgres is migrated as a user's would be."""
    source = sa.create_engine(f"sqlite:///{file}", poolclass=sa.NullPool)
    with source.connect() as old, storage.engine.begin() as new:
        command.upgrade(alembic_config(new), SCHEMA)
        (schema := sa.MetaData()).reflect(new)
        for table in schema.sorted_tables:
            rows = old.execute(sa.Table(table.name, sa.MetaData(), autoload_with=old).select()).mappings()
            for row in rows if table.name != "alembic_version" else ():
                new.execute(
                    table.insert().values({key: value for key, value in row.items() if value is not None})
                )


@pytest.fixture(
    scope="module",
    params=[
        "sqlite database",
        "postgres database",
        "postgres backup",
        pytest.param("sqlite backup", marks=pytest.mark.slow),
    ],
)
def service(request, tmp_path_factory):
    folder, (kind, source) = tmp_path_factory.mktemp("released"), request.param.split()
    url = request.getfixturevalue("postgres").new_database() if kind == "postgres" else None
    if source == "backup":
        restored = seatcast(
            "restore", unpacked("backup", folder / "backup"), data_dir=folder, database_url=url
        )
        assert restored.returncode == 0, restored.stderr
    elif url:
        copy_into(Storage(Settings(data_dir=folder, database_url=url)), unpacked("database", folder / "old"))
    else:
        unpacked("database", folder / "seatcast.sqlite")
    with Service(folder, database_url=url) as service:
        service.api.headers["Authorization"] = f"Bearer {ANSWERS['key']}"
        yield service


def within(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return pytest.approx(new, rel=1e-6) if isinstance(new, float) else new


def without_captions(answers):
    """A chart's sentences are written as it is drawn, and may be reworded. Its title and data may not change."""
    return {
        path: {key: value for key, value in answer.items() if key not in ("subtitle", "alt")}
        if path.startswith("/charts/") and isinstance(answer, dict)
        else answer
        for path, answer in answers.items()
    }


def test_every_forecast_reads_as_it_did(service):
    models = {
        answers[""][stage]["type"]
        for answers in ANSWERS["forecasts"].values()
        for stage in ("model", "geography")
    }
    assert len(models) == 9
    for id, answers in ANSWERS["forecasts"].items():
        found = read_back(service.api, answers[""])
        assert found[""] == answers[""]
        assert within(stored := without_captions(answers), found) == stored
        for path in (f"/forecasts/{id}", *(f"/v1/forecasts/{id}/charts/{name}.svg" for name in CHARTS)):
            assert service.api.get(path).status_code == 200, path
    for path, answer in ANSWERS["others"].items():
        assert within(answer, service.api.get(path).json()) == answer, path


def test_what_was_private_stays_so(service):
    shown = service.keyless.get("/v1/elections/lists/forecasts").json()["items"]
    assert [forecast["as_of"] for forecast in shown] == ["2026-09-20", "2026-09-10"]


def test_old_inputs_jobs_and_refreshes_still_make_forecasts(service):
    api = service.api
    assert api.get(f"/v1/jobs/{ANSWERS['queued']}", headers=WAIT).json()["status"] == "succeeded"
    first = next(iter(ANSWERS["forecasts"]))
    assert api.run("/v1/forecasts", api.get(f"/v1/forecasts/{first}/inputs").json())["polls_used"] == 2

    table = "district,Red,Blue,Green,Gold\nWard 40,5000,2900,1200,500"
    api.expect(200, api.patch("/v1/elections/night/results", content=table))

    until(lambda: api.get("/v1/elections/night/forecasts/latest").json()["count"]["declared"] == 3)
