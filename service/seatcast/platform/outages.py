"""Why the database fails, said once for each outage rather than for each attempt."""

import logging
import math
import threading
import time

import sqlalchemy as sa
from prometheus_client import Counter

from seatcast.platform.logs import event

FAILURES = Counter("seatcast_database_failures", "Transactions that the database could not do.", ["cause"])
# An outage has ended when nothing has failed for this long: on a full disk, reads succeed between failures.
QUIET_SECONDS = 3
EXPLANATIONS = {
    "full": "The database's disk is full.",
    "unwritable": "The database cannot write to its disk, which may be full.",
    "read_only": "The database is read-only.",
    "locked": "Another process keeps the database locked.",
    "busy": "The database has no connection to spare.",
    "unavailable": "The database is unavailable.",
}
WRITES_REFUSED = ("full", "unwritable", "read_only")
# The beginnings of SQLite's error names and of Postgres's SQLSTATE codes.
_CAUSES = {
    "full": ("SQLITE_FULL", "53100"),
    "unwritable": ("SQLITE_IOERR", "58"),
    "read_only": ("SQLITE_READONLY", "25006"),
    "locked": ("SQLITE_BUSY",),
}


def cause_of(error: BaseException) -> str:
    if isinstance(error, sa.exc.TimeoutError):
        return "busy"
    original = getattr(error, "orig", error)
    code = getattr(original, "sqlite_errorname", None) or getattr(original, "sqlstate", None) or ""
    return next((cause for cause, codes in _CAUSES.items() if code.startswith(codes)), "unavailable")


class Outages:
    def __init__(self) -> None:
        self.last_seen: dict[str, float] = {}
        """When each cause of the present outage last struck."""
        self.began = -math.inf
        self.lock = threading.Lock()

    def failed(self, error: BaseException) -> None:
        FAILURES.labels(cause := cause_of(error)).inc()
        with self.lock:
            if not self.last_seen:
                self.began = time.monotonic()
            if cause not in self.last_seen:
                # Further lines may quote a row.
                detail = str(getattr(error, "orig", error)).partition("\n")[0]
                event("The database is failing", logging.ERROR, cause=cause, detail=detail)
            self.last_seen[cause] = time.monotonic()

    def succeeded(self) -> None:
        with self.lock:
            if self.last_seen and not self._present():
                seconds = max(self.last_seen.values()) - self.began
                event("The database has recovered", logging.WARNING, seconds=round(seconds, 1))
                self.last_seen = {}

    def present(self) -> list[str]:
        with self.lock:
            return self._present()

    def _present(self) -> list[str]:
        return [cause for cause, seen in self.last_seen.items() if time.monotonic() - seen < QUIET_SECONDS]
