"""Each worker shows that it is alive, and takes over the jobs of those that are not."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from seatcast.platform.database import UNAVAILABLE, Storage, insert_new
from seatcast.platform.jobs import queue
from seatcast.platform.jobs.rows import WorkerRow
from seatcast.platform.logs import event, log
from seatcast.platform.settings import Settings

BEAT_SECONDS = 1
LEFT = -1


class Watch:
    """Tells which workers are gone, by how their beats have changed since it last looked."""

    def __init__(self, timeout_seconds: float) -> None:
        self.timeout_seconds = timeout_seconds
        self.last_change: dict[str, tuple[int, float]] = {}

    def gone(self, beats: Mapping[str, int]) -> list[str]:
        moment = time.monotonic()
        self.last_change = {
            id: seen if (seen := self.last_change.get(id)) and seen[0] == count else (count, moment)
            for id, count in beats.items()
        }
        return [
            id
            for id, (count, since) in self.last_change.items()
            if count == LEFT or moment - since > self.timeout_seconds
        ]

    def forget(self) -> None:
        self.last_change = {}


def read_beats(db: Session) -> dict[str, int]:
    return dict(db.execute(select(WorkerRow.id, WorkerRow.beats)).all())


class Heartbeat:
    def __init__(self, worker_id: str, settings: Settings, storage: Storage) -> None:
        self.id, self.transaction = worker_id, storage.own_connection()
        self.watch = Watch(settings.worker_timeout_seconds)
        self.takes_over = True
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)

    def announce(self) -> None:
        with self.transaction() as db:
            # A worker that was wrongly taken for dead has lost its row.
            if not insert_new(db, WorkerRow, id=self.id, beats=0):
                db.execute(
                    update(WorkerRow).filter_by(id=self.id).values(beats=(WorkerRow.beats + 1) % 2**30)
                )

    def start(self) -> None:
        self.thread.start()

    def leave(self) -> None:
        """Lets the others take over unfinished jobs without waiting for the timeout."""
        self.stopped.set()
        self.thread.join(5)
        with suppress(*UNAVAILABLE), self.transaction() as db:
            db.execute(update(WorkerRow).filter_by(id=self.id).values(beats=LEFT))

    def _keep_beating(self) -> None:
        while not self.stopped.wait(BEAT_SECONDS):
            try:
                self.announce()
                if self.takes_over:
                    self._take_over()
            except UNAVAILABLE:
                # Nobody could beat, so silence during an outage proves nothing.
                self.watch.forget()
            except Exception:
                log.exception("The heartbeat failed")

    def _take_over(self) -> None:
        with self.transaction() as db:
            beats = read_beats(db)
        for id in self.watch.gone(beats):
            level = logging.INFO if beats[id] == LEFT else logging.WARNING
            event("Taking over a worker's jobs", level, worker=id)
            queue.requeue_jobs_of([id])
            with self.transaction() as db:
                db.execute(delete(WorkerRow).filter_by(id=id, beats=beats[id]))
