"""One worker's attempt at one job: have a child compute it, and store how it ended."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seatcast.engine.errors import InvalidInput
from seatcast.platform.database import UNAVAILABLE, Storage
from seatcast.platform.jobs import shards, store
from seatcast.platform.jobs.child import Died, Pool
from seatcast.platform.jobs.child_main import Crashed, Stopped
from seatcast.platform.jobs.kinds import Outcome, Task, job_kinds
from seatcast.platform.jobs.queue import LONG, SHARDS, Queue
from seatcast.platform.jobs.rows import JobRow, WorkerRow
from seatcast.platform.logs import event, log
from seatcast.platform.outages import WRITES_REFUSED, cause_of
from seatcast.platform.problems import Refusal, invalid, problem

T = TypeVar("T")
GATHER_SECONDS = 0.15
MOST_DEATHS = 3
# Whole workers also die for reasons of their own, so a job is allowed more of those.
MOST_STARTS = 10


class Abandoned(BaseException):
    """The attempt is given up. As this is no `Exception`, the queue keeps the job for another worker."""


@dataclass
class Attempt:
    job_id: str
    storage: Storage
    queue: Queue
    pools: Mapping[str, Pool]
    most_seconds: float
    leaving: threading.Event
    started: float = field(default_factory=time.monotonic)

    def run(self) -> None:
        try:
            if taken := self._patiently(self._take):
                self._patiently(store.succeed, self.job_id, self._compute(*taken))
                event("Job done", job=self.job_id, kind=taken[0].kind, seconds=round(self._seconds, 3))
        except Stopped:
            event("Job stopped", job=self.job_id)
            # Another attempt has taken over its shards, and must stay recoverable.
            if self._patiently(store.is_unfinished, self.job_id):
                raise Abandoned from None
        except Exception as error:
            self._patiently(store.fail, self.job_id, self._problem(error))

    def carry_on(self, progress: float) -> bool:
        with suppress(*UNAVAILABLE), self.storage.transaction() as db:
            if store.change(db, self.job_id, progress=progress) is None:
                return False
        return self._seconds < self.most_seconds

    def farm_out(self, parcels: Sequence[bytes]) -> Iterator[float | list[bytes]]:
        ids = self._patiently(shards.scatter, self.queue, self.job_id, parcels)
        self.queue.wake(SHARDS)
        while isinstance(news := self._patiently(shards.gather, ids), float):
            yield news
            time.sleep(GATHER_SECONDS)
        yield news

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self.started

    def _take(self, db: Session) -> tuple[JobRow, Task, int] | None:
        if (job := store.start(db, self.job_id)) is None:
            return None
        if job.attempts > MOST_STARTS:
            raise Refusal(
                500, f"{MOST_STARTS} workers in turn died while running this job, so it was given up."
            )
        workers = db.scalar(select(func.count()).where(WorkerRow.beats >= 0)) if job.queue == LONG else 1
        tables = job_kinds()[job.kind].load_tables(db, job.tables)
        return job, Task(job.id, orjson.loads(job.request), tables), workers or 1

    def _compute(self, job: JobRow, task: Task, workers: int) -> Outcome:
        for _ in range(MOST_DEATHS):
            try:
                with self.pools[job.queue].child() as child:
                    return child.run(job_kinds()[job.kind].compute, task, workers, self)
            except Died as death:
                self._abandon_if_leaving()
                [exit_code] = death.args
                event("A job's process died", logging.WARNING, job=job.id, exit_code=exit_code)
            except Stopped:
                if self._seconds < self.most_seconds:
                    raise
                detail = f"This job ran past the limit of {self.most_seconds:g} seconds. Ask for less work."
                raise Refusal(422, detail) from None
        detail = f"This job killed its process {MOST_DEATHS} times (exit code {exit_code})."
        raise Refusal(500, f"{detail} It may need more memory than the worker has.")

    def _patiently(self, write: Callable[..., T], *arguments: Any) -> T:
        """Outlast a database outage: the work is done, and would be lost."""
        while True:
            try:
                with self.storage.transaction() as db:
                    return write(db, *arguments)
            except UNAVAILABLE as error:
                self._abandon_if_leaving()
                if (cause := cause_of(error)) in WRITES_REFUSED:
                    with suppress(*UNAVAILABLE), self.storage.transaction() as db:
                        store.note_held_up(db, self.job_id, cause)
                time.sleep(0.5)

    def _abandon_if_leaving(self) -> None:
        if self.leaving.is_set():
            raise Abandoned

    def _problem(self, error: Exception) -> dict[str, Any]:
        match error:
            case InvalidInput():
                return invalid(error)
            case Refusal():
                return problem(error.status, error.detail)
            case Crashed():
                event("Job failed", logging.ERROR, job=self.job_id, cause=error.args[0], trace=error.args[1])
            case _:
                log.error("Job failed", exc_info=error, extra={"fields": {"job": self.job_id}})
        return problem(500, "The job failed through a fault in the service. The worker's log has the cause.")
