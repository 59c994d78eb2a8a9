import datetime

import pytest
import sqlalchemy as sa
from alembic import command

from seatcast.engine.errors import InvalidInput
from seatcast.features.forecasts.rows import SnapshotRow
from seatcast.platform.database import Storage, alembic_config
from seatcast.platform.settings import Settings
from seatcast.platform.upkeep.backup import back_up, restore
from tests.running import Service, seatcast, until
from tests.small import ELECTION, ENDLESS, OPTIONS, POLL


@pytest.fixture(params=["sqlite", "postgres"])
def empty(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    return Storage(Settings(data_dir=tmp_path, database_url=url))


def contents(storage, like):
    with storage.engine.connect() as connection:
        return {name: connection.execute(table.select()).all() for name, table in like.items()}


def sample(column):
    """A value of the column's type. All texts are equal, so every foreign key holds."""
    if isinstance(column.type, sa.JSON):
        return {"é": [1.5]}
    if column.name == "request":
        return b'{"snapshot":{}}'
    if column.name == "kind":
        return "forecast"
    moment = datetime.datetime(2020, 1, 2, 3, 4, 5)
    values = ["x", 3, 0.5, True, b"\0\xff", moment, moment.date()]
    return next(value for value in values if type(value) is column.type.python_type)


def test_a_database_of_the_first_migration_upgrades_whole_to_the_schema_of_the_code(empty):
    with empty.engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
        (first := sa.MetaData()).reflect(connection)
        first.remove(first.tables["alembic_version"])
        for table in first.sorted_tables:
            connection.execute(
                table.insert().values({column.name: sample(column) for column in table.columns})
            )
    before = contents(empty, first.tables)

    empty.migrate()

    after = contents(empty, first.tables)
    moved = {("jobs", "request"): b'{"format":1}', ("elections", "refresh"): {"é": [1.5], "format": 1}}
    for name, [row] in before.items():
        expected = {column: moved.get((name, column), value) for column, value in row._asdict().items()}
        assert [row._asdict() for row in after[name]] == [expected]
    with empty.engine.connect() as connection:
        assert connection.scalar(sa.select(SnapshotRow.content)) == b"{}"
        command.check(alembic_config(connection))


@pytest.mark.slow
def test_a_backup_of_sqlite_is_served_from_postgres_and_can_be_pruned(sqlite_service, postgres, tmp_path):
    api = sqlite_service.api
    id = api.put_election(ELECTION, [POLL])
    old, new = (api.forecast(id, **OPTIONS)["id"] for _ in range(2))
    unfinished = api.post("/v1/forecasts", json=ENDLESS).headers["location"]
    made = seatcast("backup", tmp_path / "backup", data_dir=sqlite_service.settings["data_dir"])
    api.delete(unfinished)
    assert made.returncode == 0, made.stderr
    target = {"data_dir": tmp_path, "database_url": postgres.new_database()}

    assert seatcast("restore", tmp_path / "backup", **target).returncode == 0

    with Service(**target) as restored:
        for path in (
            f"elections/{id}",
            f"elections/{id}/polls",
            f"forecasts/{old}",
            f"forecasts/{old}/draws",
        ):
            assert restored.api.get(f"/v1/{path}").json() == api.get(f"/v1/{path}").json()
        until(lambda: restored.api.get(unfinished).json()["status"] == "running")
        restored.api.delete(unfinished)

        assert seatcast("prune", "--older-than", "0", **target).returncode == 0
        statuses = [
            restored.api.get(f"/v1/forecasts/{path}").status_code
            for path in (f"{old}/draws", old, f"{new}/draws")
        ]
        assert statuses == [410, 200, 200]


def test_a_backup_of_postgres_restores_once_and_overwrites_nothing(postgres_service, tmp_path):
    postgres_service.api.put_election(ELECTION, [POLL])
    source = Storage(Settings(data_dir=tmp_path, database_url=postgres_service.settings["database_url"]))
    target = Storage(Settings(data_dir=tmp_path))
    target.migrate()

    rows = back_up(source, file := tmp_path / "backup")

    assert restore(target, file) == rows
    assert rows["polls"] > 0
    with pytest.raises(InvalidInput, match="holds data already"):
        restore(target, file)
    with pytest.raises(InvalidInput, match="exists"):
        back_up(source, file)
    (junk := tmp_path / "junk").write_text("not a database")
    with pytest.raises(InvalidInput, match="not a Seatcast backup"):
        restore(target, junk)
