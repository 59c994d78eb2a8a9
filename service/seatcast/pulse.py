"""Tells a frozen Postgres from a slow statement.

No timeout can: the server's own do not run while it is frozen, and an upload, a migration or the wait for a lock
may rightly take minutes. So a connection that hears nothing has another ask the server for a trifle, and waits
on for as long as that is answered.
"""

import threading
import time
from collections.abc import Callable, Generator
from typing import Any

import psycopg
import sqlalchemy as sa

SILENCE_SECONDS = 0.5
ANSWER_SECONDS = 3
# For what the pulse cannot see: one connection whose other end has vanished, as after a failover.
CONNECT_ARGS: dict[str, Any] = {
    "connect_timeout": ANSWER_SECONDS,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 5,
}


class Frozen(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__(f"The server has not answered for {ANSWER_SECONDS} seconds.")


class _WatchedConnection(psycopg.Connection[Any]):
    gives_up: Callable[[float], bool]
    """Told how many seconds the server has been silent."""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return super().wait(self._watched(gen), *arguments, **options)
        except Frozen:
            self.pgconn.finish()
            raise

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes its steps ten times a second, with what the socket is ready for, if anything."""
        ready, heard = None, time.monotonic()
        while True:
            try:
                wanted = steps.send(ready)
            except StopIteration as end:
                return end.value
            if ready := (yield wanted):
                heard = time.monotonic()
            elif self.gives_up(time.monotonic() - heard):
                raise Frozen


class Pulse:
    def __init__(self, url: sa.URL) -> None:
        self.engine = sa.create_engine(url, connect_args=CONNECT_ARGS, pool_size=1, max_overflow=0)
        _watch(self.engine, lambda silence: silence > ANSWER_SECONDS)
        self.frozen = False
        self.asking = threading.Lock()

    def guard(self, engine: sa.Engine) -> None:
        """Make the engine's connections fail, instead of waiting, while the server is frozen."""
        _watch(engine, self._gives_up)

    def _gives_up(self, silence: float) -> bool:
        if silence > SILENCE_SECONDS and self.asking.acquire(blocking=False):
            threading.Thread(target=self._ask_until_answered, name="pulse", daemon=True).start()
        return self.frozen

    def _ask_until_answered(self) -> None:
        try:
            while not self._is_answered():
                self.frozen = True
        finally:
            self.frozen = False
            time.sleep(SILENCE_SECONDS)
            self.asking.release()

    def _is_answered(self) -> bool:
        try:
            with self.engine.connect() as connection:
                connection.execute(sa.select(1))
        except sa.exc.DBAPIError as error:
            # A refusal is an answer too.
            return not isinstance(error.orig, Frozen | psycopg.errors.ConnectionTimeout)
        return True


def _watch(engine: sa.Engine, gives_up: Callable[[float], bool]) -> None:
    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, record: Any, arguments: Any, options: Any) -> _WatchedConnection:
        if gives_up(0):
            raise Frozen
        try:
            connection = _WatchedConnection.connect(*arguments, **options)
        except psycopg.errors.ConnectionTimeout:
            # Has the pulse taken, which spares later callers this wait.
            gives_up(ANSWER_SECONDS)
            raise
        connection.gives_up = gives_up
        return connection
