"""Tells a frozen Postgres from a slow statement.

No timeout can: the server's own do not run while it is frozen, and an upload, a migration or the wait for a lock
may rightly take minutes. So a connection that hears nothing has another ask the server for a trifle, and waits
on for as long as that is answered.
"""

import math
import threading
import time
from collections.abc import Callable, Generator
from typing import Any

import psycopg
import sqlalchemy as sa

SILENCE_SECONDS = 0.5
ANSWER_SECONDS = 3
# Beyond this, it was our own process that stalled, which says nothing of the server.
LONGEST_TICK_SECONDS = 0.5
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
        ready, silence = None, 0.0
        while True:
            try:
                wanted = steps.send(ready)
            except StopIteration as end:
                return end.value
            began = time.monotonic()
            ready = yield wanted
            silence = 0 if ready else silence + min(time.monotonic() - began, LONGEST_TICK_SECONDS)
            if not ready and self.gives_up(silence):
                raise Frozen


class Pulse:
    def __init__(self, url: sa.URL) -> None:
        self.engine = sa.create_engine(url, connect_args=CONNECT_ARGS, pool_size=1, max_overflow=0)
        _watch(self.engine, lambda silence: silence > ANSWER_SECONDS)
        self.guarded: list[sa.Engine] = []
        self.frozen, self.frozen_at = False, -math.inf
        self.asking, self.settled = threading.Lock(), threading.Event()

    def guard(self, engine: sa.Engine) -> None:
        """Make the engine's connections fail, instead of waiting, while the server is frozen."""
        sa.event.listen(engine, "do_connect", self._before_connecting)
        _watch(engine, self._gives_up)
        self.guarded.append(engine)

    def _before_connecting(self, *_: object) -> None:
        # Connecting cannot be interrupted, and each caller in turn would wait out its timeout.
        self._ask()
        self.settled.wait()
        if self.frozen:
            raise Frozen

    def _gives_up(self, silence: float) -> bool:
        if silence > SILENCE_SECONDS:
            self._ask()
        return self.frozen or time.monotonic() - silence < self.frozen_at

    def _ask(self) -> None:
        if self.asking.acquire(blocking=False):
            self.settled.clear()
            threading.Thread(target=self._ask_until_answered, name="pulse", daemon=True).start()

    def _ask_until_answered(self) -> None:
        try:
            while not self._is_answered():
                self.frozen, self.frozen_at = True, time.monotonic()
                self.settled.set()
                # Whatever comes back, these connections may not.
                for engine in self.guarded:
                    engine.dispose()
        finally:
            self.frozen = False
            self.settled.set()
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
        connection = _WatchedConnection.connect(*arguments, **options)
        connection.gives_up = gives_up
        return connection
