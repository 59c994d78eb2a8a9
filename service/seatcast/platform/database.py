"""Connections to SQLite or Postgres, and bringing the schema up to date."""

import datetime
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session

from seatcast import __version__
from seatcast.platform.outages import WRITES_REFUSED, Outages, cause_of
from seatcast.platform.pulse import CONNECT_ARGS, Pulse
from seatcast.platform.settings import Settings

MIGRATION_LOCK = 0x5EA7CA57
KEY_NAME = "key name"
"""Where a request's session says, in its `info`, on whose behalf it runs."""
KEPT_CONNECTIONS, EXTRA_CONNECTIONS, READER_CONNECTIONS = 10, 20, 4
# What SQLAlchemy raises when the database cannot be reached or written, or has no connection to spare.
UNAVAILABLE = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)


class Moment(sa.TypeDecorator[datetime.datetime]):
    """A time in UTC. SQLite keeps no zone, so neither database is given one."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime.datetime | None, dialect: Any) -> datetime.datetime | None:
        return value and value.astimezone(datetime.UTC).replace(tzinfo=None)

    def process_result_value(self, value: Any, dialect: Any) -> datetime.datetime | None:
        return value and value.replace(tzinfo=datetime.UTC)


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: sa.Text,
        datetime.datetime: Moment,
        dict[str, Any]: sa.JSON(none_as_null=True),
    }


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def new_id() -> str:
    return uuid.uuid4().hex


def insert_new(db: Session, table: type[Base], **values: Any) -> bool:
    """Insert a row unless its key is taken, even by a transaction that is still open."""
    insert = sqlite.insert if db.get_bind().dialect.name == "sqlite" else postgresql.insert
    return (
        db.scalar(insert(table).values(values).on_conflict_do_nothing().returning(sa.literal(1))) is not None
    )


class NewerSchema(Exception):
    def __init__(self, revision: str) -> None:
        super().__init__(
            f"It was written by a newer version of Seatcast (schema {revision}) than this one, {__version__}, "
            "and was left as it is. Install the newer version, or restore a backup from before the upgrade."
        )


class Storage:
    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.outages = Outages()
        self.pulse = None if self.is_sqlite else Pulse(self.url)
        self.engine = self._new_engine(KEPT_CONNECTIONS, EXTRA_CONNECTIONS)
        self.readers = self._new_engine(READER_CONNECTIONS)

    def _new_engine(self, kept: int, extra: int = 0) -> sa.Engine:
        engine = sa.create_engine(
            self.url,
            connect_args={"timeout": 30} if self.is_sqlite else CONNECT_ARGS,
            pool_size=kept,
            max_overflow=extra,
            pool_pre_ping=not self.is_sqlite,
            # Statements carry polls under embargo and survey rows, which must stay out of logs.
            hide_parameters=True,
        )
        sa.event.listen(engine, "handle_error", _count_refused_write_as_unavailable)
        if self.pulse:
            self.pulse.guard(engine)
        else:
            sa.event.listen(engine, "connect", _configure_sqlite)
        return engine

    @property
    def full_url(self) -> str:
        return self.url.render_as_string(hide_password=False)

    def transaction(self) -> AbstractContextManager[Session]:
        """An outage that it meets is logged and counted, so a caller that can carry on may suppress it."""
        return self._transaction(self.engine)

    def reading(self) -> AbstractContextManager[Session]:
        """On connections of their own, so that no crowd of readers can hold up a write."""
        return self._transaction(self.readers)

    def own_connection(self) -> Callable[[], AbstractContextManager[Session]]:
        """A `transaction` for one thread that must never wait for a connection."""
        return partial(self._transaction, self._new_engine(1))

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[Session]:
        try:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                yield session
        except UNAVAILABLE as error:
            self.outages.failed(error)
            raise
        self.outages.succeeded()

    def migrate(self, revision: str = "head") -> None:
        """Safe to call from several processes at once: they take turns."""
        from alembic import command
        from dbos import DBOS

        with self._migration_lock():
            with self.engine.begin() as connection:
                refuse_newer_schema(connection)
                if self.is_sqlite:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    # The driver opens no transaction for schema changes, and half a migration cannot be rerun.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                command.upgrade(alembic_config(connection), revision)
            DBOS.migrate(self.full_url)

    @contextmanager
    def _migration_lock(self) -> Iterator[None]:
        if self.is_sqlite:
            with FileLock(f"{self.url.database}.lock"):
                yield
            return
        # Outside a transaction, and without blocking: either would stall the holder's concurrent index builds.
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            while not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(MIGRATION_LOCK))):
                time.sleep(0.1)
            try:
                yield
            finally:
                connection.execute(sa.select(sa.func.pg_advisory_unlock(MIGRATION_LOCK)))


def refuse_newer_schema(connection: sa.Connection) -> None:
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    known = {
        script.revision for script in ScriptDirectory.from_config(alembic_config(connection)).walk_revisions()
    }
    for revision in MigrationContext.configure(connection).get_current_heads():
        if revision not in known:
            raise NewerSchema(revision)


def alembic_config(connection: sa.Connection) -> Any:
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    # A wheel has the checkout's `alembic` folder inside the package.
    package = Path(__file__).parents[1]
    folder = (
        packaged
        if ((packaged := package / "migrations") / "env.py").exists()
        else package.parents[1] / "alembic"
    )
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _url(settings: Settings) -> sa.URL:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "seatcast.sqlite"))
    url = sa.make_url(settings.database_url.get_secret_value())
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


def _count_refused_write_as_unavailable(context: sa.engine.ExceptionContext) -> Exception | None:
    """psycopg files a write to a read-only server, such as a standby, under the program's own faults."""
    if cause_of(context.original_exception) in WRITES_REFUSED:
        return sa.exc.OperationalError(context.statement, None, context.original_exception)
    return None


def _configure_sqlite(connection: Any, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
