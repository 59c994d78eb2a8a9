"""A backup is a SQLite file with Seatcast's own schema, so one format serves both databases."""

import shutil
import tempfile
from pathlib import Path

import sqlalchemy as sa
from pydantic import SecretStr

from seatcast.engine.errors import InvalidInput
from seatcast.platform.database import Base, NewerSchema, Storage, refuse_newer_schema
from seatcast.platform.features import load_tables
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.rows import UNFINISHED, JobRow, WorkerRow
from seatcast.platform.settings import Settings

# Few, as a row can hold many megabytes.
ROWS_AT_ONCE = 50


def back_up(storage: Storage, file: Path) -> dict[str, int]:
    """Copy the database as it stands at one moment, while the service runs. Gives the rows of each table."""
    if file.exists():
        raise InvalidInput(str(file), "This file exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        copy = _open(draft := Path(folder) / "backup.sqlite")
        with storage.engine.connect() as source, copy.engine.begin() as target:
            if storage.is_sqlite:
                source.exec_driver_sql("BEGIN")
            else:
                source.execution_options(isolation_level="REPEATABLE READ")
            counts = _copy(source, target)
        copy.engine.dispose()
        draft.chmod(0o600)
        draft.rename(file)
    return counts


def restore(storage: Storage, file: Path) -> dict[str, int]:
    """Fill an empty database. Jobs that had not finished are queued again."""
    check_backup(file)
    with tempfile.TemporaryDirectory() as folder:
        # An older backup is upgraded first, which must not alter the original.
        draft = Path(shutil.copyfile(file, Path(folder) / "backup.sqlite"))
        copy, queue = _open(draft), Queue(storage)
        with copy.engine.connect() as source, storage.transaction() as db:
            if any(db.scalar(sa.select(sa.func.count()).select_from(table)) for table in _tables()):
                raise InvalidInput("database", "It holds data already. Restore into a new, empty database.")
            counts = _copy(source, db.connection())
            db.execute(sa.delete(JobRow).where(JobRow.parent_id.is_not(None)))
            for job in db.scalars(sa.select(JobRow).where(JobRow.status.in_(UNFINISHED))).all():
                jobs.requeue(db, queue, job)
        copy.engine.dispose()
    return counts


def _open(file: Path) -> Storage:
    storage = Storage(Settings(data_dir=file.parent, database_url=SecretStr(f"sqlite:///{file}")))
    storage.migrate()
    return storage


def check_backup(file: Path) -> None:
    """Refuse a file that cannot be restored, without touching it."""
    url = sa.URL.create("sqlite", database=file.resolve().as_uri(), query={"uri": "true", "immutable": "1"})
    try:
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            refuse_newer_schema(connection)
            if sa.inspect(connection).has_table("forecasts"):
                return
    except NewerSchema as error:
        raise InvalidInput(str(file), str(error)) from None
    except sa.exc.DatabaseError:
        pass
    raise InvalidInput(
        str(file), "This is not a Seatcast backup, or it is damaged or cut short. Use another copy."
    )


def _tables() -> list[sa.Table]:
    load_tables()
    return [table for table in Base.metadata.sorted_tables if table is not WorkerRow.__table__]


def _copy(source: sa.Connection, target: sa.Connection) -> dict[str, int]:
    counts = {}
    for table in _tables():
        counts[table.name] = 0
        found = source.execute(sa.select(table).execution_options(yield_per=ROWS_AT_ONCE))
        for rows in found.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
            counts[table.name] += len(rows)
    return counts
