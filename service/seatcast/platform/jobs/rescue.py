"""Finds unfinished jobs that the queue does not hold, and queues them again.

The queue loses one when it cannot record a step, as on a full disk, and when the jobs' tables are restored
beside its own.
"""

import logging

from sqlalchemy import select

from seatcast.platform.database import Storage
from seatcast.platform.jobs import store
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.rows import UNFINISHED, JobRow, WorkerRow
from seatcast.platform.logs import event

RESCUE_SECONDS = 3


class Rescue:
    def __init__(self, worker_id: str, running: list[str]) -> None:
        self.worker_id, self.running = worker_id, running
        self.unattended: set[str] = set()

    def __call__(self, storage: Storage, queue: Queue, _: object) -> None:
        lost = select(JobRow.id).where(
            JobRow.status.in_(UNFINISHED), ~queue.holds(JobRow.id, select(WorkerRow.id))
        )
        with storage.transaction() as db:
            unattended = set(queue.given_to(db, self.worker_id)).difference(self.running)
            # A job is also unattended for a moment as it starts and as it ends.
            if dropped := unattended & self.unattended:
                queue.forget(db, dropped)
            ids = db.scalars(lost).all()
        self.unattended = unattended - dropped
        for id in ids:
            with storage.transaction() as db:
                # The empty change takes the job's lock, under which only one worker still finds it lost.
                job = store.change(db, id, status=JobRow.status)
                if job is None or not db.scalar(lost.filter_by(id=id)):
                    continue
                store.requeue(db, queue, job)
            event("A lost job is queued again", logging.WARNING, job=id)
