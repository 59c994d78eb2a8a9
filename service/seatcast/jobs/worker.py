"""Takes jobs from the queue, has a child process compute them, and stores how they ended."""

import itertools
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

import orjson
from sqlalchemy.orm import Session

from seatcast.database import UNAVAILABLE, Storage, new_id
from seatcast.engine.errors import InvalidInput
from seatcast.jobs import queue, store
from seatcast.jobs.child import Crashed, Died, Pool, Stopped
from seatcast.jobs.heartbeat import Heartbeat
from seatcast.jobs.kinds import Outcome, Task, job_kinds
from seatcast.jobs.rows import JobRow
from seatcast.logs import event, log
from seatcast.problems import Refusal, invalid, problem
from seatcast.settings import Settings
from seatcast.tables import store as tables

T = TypeVar("T")
MOST_DEATHS = 3
# Whole workers also die for reasons of their own, so a job is allowed more of those.
MOST_STARTS = 10
# Reads come before quick jobs, and quick jobs before long ones.
NICENESS = {queue.QUICK: 3, queue.LONG: 12}


class Worker:
    def __init__(self, settings: Settings, storage: Storage) -> None:
        self.settings, self.storage, self.id = settings, storage, new_id()
        self.pools = {name: Pool(settings.kernel_cache, niceness) for name, niceness in NICENESS.items()}
        self.heartbeat = Heartbeat(self.id, settings, storage)
        self.on_finish: Callable[[str], None] = lambda job_id: None
        self.leaving = threading.Event()

    def __enter__(self) -> Self:
        with self.pools[queue.QUICK].child():
            pass
        self.heartbeat.announce()
        slots = {queue.QUICK: self.settings.quick_jobs, queue.LONG: self.settings.long_jobs}
        queue.start_consuming(self.storage, self.id, slots, self.run)
        self.heartbeat.start()
        event("Worker started", worker=self.id)
        return self

    def __exit__(self, *_: object) -> None:
        """Take no more jobs, give the running ones time to end, and leave the rest to other workers."""
        event("Worker draining", worker=self.id)
        queue.stop_consuming(self.settings.drain_seconds)
        self.leaving.set()
        for pool in self.pools.values():
            pool.close()
        self.heartbeat.leave()

    def run(self, job_id: str) -> None:
        started = time.monotonic()
        try:
            if (taken := self._patiently(self._take, job_id)) is None:
                return
            self._patiently(store.succeed, job_id, self._compute(*taken))
        except Stopped:
            event("Job stopped", job=job_id)
        except Exception as error:
            self._patiently(store.fail, job_id, _problem(job_id, error))
        else:
            event("Job done", job=job_id, seconds=round(time.monotonic() - started, 3))
        self.on_finish(job_id)

    def _take(self, db: Session, job_id: str) -> tuple[JobRow, Task] | None:
        if (job := store.start(db, job_id)) is None:
            return None
        if job.attempts > MOST_STARTS:
            raise Refusal(
                500, f"{MOST_STARTS} workers in turn died while running this job, so it was given up."
            )
        return job, Task(job.id, orjson.loads(job.request), tables.load(db, job.tables))

    def _compute(self, job: JobRow, task: Task) -> Outcome:
        deadline = time.monotonic() + self.settings.max_job_seconds

        def carry_on(progress: float) -> bool:
            with suppress(*UNAVAILABLE), self.storage.transaction() as db:
                if store.change(db, job.id, progress=progress) is None:
                    return False
            return time.monotonic() < deadline

        for deaths in itertools.count(1):
            try:
                with self.pools[job.queue].child() as child:
                    return child.run(job_kinds()[job.kind].compute, task, carry_on)
            except Died as death:
                self._hold_if_leaving()
                event("A job's process died", logging.WARNING, job=job.id, exit_code=death.args[0])
                if deaths == MOST_DEATHS:
                    detail = f"This job killed its process {deaths} times (exit code {death.args[0]})."
                    raise Refusal(500, f"{detail} It may need more memory than the worker has.") from None
            except Stopped:
                if time.monotonic() < deadline:
                    raise
                detail = f"This job ran past the limit of {self.settings.max_job_seconds:g} seconds."
                raise Refusal(422, f"{detail} Ask for less work.") from None
        raise AssertionError

    def _patiently(self, write: Callable[..., T], *arguments: Any) -> T:
        """Outlast a database outage: a job that ended its workflow unrecorded would never run again."""
        while True:
            try:
                with self.storage.transaction() as db:
                    return write(db, *arguments)
            except UNAVAILABLE:
                self._hold_if_leaving()
                time.sleep(0.5)

    def _hold_if_leaving(self) -> None:
        if self.leaving.is_set():
            raise SystemExit


def _problem(job_id: str, error: Exception) -> dict[str, Any]:
    match error:
        case InvalidInput():
            return invalid(error)
        case Refusal():
            return problem(error.status, error.detail)
        case Crashed():
            event("Job failed", logging.ERROR, job=job_id, cause=error.args[0], trace=error.args[1])
        case _:
            log.error("Job failed", exc_info=error, extra={"fields": {"job": job_id}})
    return problem(500, "The job failed through a fault in the service. The worker's log has the cause.")
