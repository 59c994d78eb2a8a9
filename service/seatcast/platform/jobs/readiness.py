"""Whether the database can be read and written, found out without waiting behind any request."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import delete, insert

from seatcast.platform.database import UNAVAILABLE, Storage, new_id
from seatcast.platform.jobs import store
from seatcast.platform.jobs.heartbeat import LEFT
from seatcast.platform.jobs.rows import WorkerRow
from seatcast.platform.outages import WRITES_REFUSED, cause_of

WAIT_SECONDS, WRITE_WAIT_SECONDS = 0.7, 0.15
WRITE_EVERY_SECONDS = 1


class Readiness:
    def __init__(self, storage: Storage) -> None:
        self.storage, self.transaction = storage, storage.own_connection()
        self.thread = ThreadPoolExecutor(1, "ready")
        self.probe: asyncio.Future[None] | None = None
        self.has_read, self.written_at = False, -math.inf
        self.found: str | None = None

    async def fault(self) -> str | None:
        """A cause from `outages`, or None. Callers who ask while a probe runs share it."""
        if self.probe is None or self.probe.done():
            self.has_read = False
            self.probe = asyncio.get_running_loop().run_in_executor(self.thread, self._probe)
        # A write may rightly wait behind a large one, and then the last finding stands.
        await asyncio.wait([self.probe], timeout=WRITE_WAIT_SECONDS)
        if not self.has_read:
            await asyncio.wait([self.probe], timeout=WAIT_SECONDS - WRITE_WAIT_SECONDS)
        if self.probe.done():
            self.probe.result()
        elif not self.has_read and not self.storage.is_sqlite:
            return "unavailable"
        # On a disk that is nearly full, the probe's small write succeeds where larger ones fail.
        refused = (cause for cause in self.storage.outages.present() if cause in WRITES_REFUSED)
        return self.found or next(refused, None)

    def _probe(self) -> None:
        try:
            with self.transaction() as db:
                held_up = store.why_held_up(db)
            self.has_read = True
            if self.found or time.monotonic() - self.written_at > WRITE_EVERY_SECONDS:
                with self.transaction() as db:
                    db.execute(insert(WorkerRow).values(id=(id := new_id()), beats=LEFT))
                    db.execute(delete(WorkerRow).filter_by(id=id))
                self.written_at = time.monotonic()
            self.found = held_up
        except UNAVAILABLE as error:
            self.found = cause_of(error)
