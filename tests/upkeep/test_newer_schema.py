"""A database or backup of a later version is refused in words, and left alone."""

import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from seatcast.platform.database import Storage
from seatcast.platform.settings import Settings
from seatcast.platform.upkeep.backup import back_up
from tests.running import seatcast

FROM_THE_FUTURE = "UPDATE alembic_version SET version_num = '9999'"


def assert_refused(done):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "newer version of Seatcast (schema 9999)" in done.stderr


@pytest.mark.parametrize(
    ("kind", "command"),
    [("postgres", "worker"), ("sqlite", "serve"), ("sqlite", "keys create"), ("sqlite", "backup copy")],
)
def test_a_newer_database(kind, command, tmp_path, request, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = request.getfixturevalue("postgres").new_database() if kind == "postgres" else None
    storage = Storage(Settings(data_dir=tmp_path, database_url=url))
    with storage.transaction() as db:
        db.execute(sa.text("CREATE TABLE alembic_version AS SELECT '9999' AS version_num"))

    assert_refused(seatcast(*command.split(), data_dir=tmp_path, database_url=url, port=0))

    assert sa.inspect(storage.engine).get_table_names() == ["alembic_version"]
    assert not (tmp_path / "copy").exists()


def test_a_newer_backup(tmp_path):
    (storage := Storage(Settings(data_dir=tmp_path))).migrate()
    back_up(storage, file := tmp_path / "a backup?#%20")
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(FROM_THE_FUTURE)
    before = file.read_bytes()

    assert_refused(seatcast("restore", file, data_dir=tmp_path / "new"))

    assert file.read_bytes() == before
    assert not (tmp_path / "new").exists()
