"""Dropping the rows of jobs that have ended. A job that succeeded stays, as its result hangs from it."""

import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from seatcast.platform.database import Storage, now
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.rows import JobRow

FAILED_JOB_LIFE = datetime.timedelta(days=30)
# The queue reads a job's rows once more after it has ended.
QUEUE_ROW_LIFE = datetime.timedelta(seconds=30)
# Few enough that no other writer waits long.
JOBS_AT_ONCE = 200


def prune_jobs(storage: Storage, queue: Queue, _: object) -> None:
    while True:
        with storage.transaction() as db:
            if ended := queue.ended_before(db, now() - QUEUE_ROW_LIFE, JOBS_AT_ONCE):
                queue.forget(db, ended)
            if not _drop_old_failures(db) and not ended:
                return


def _drop_old_failures(db: Session) -> bool:
    old = select(JobRow.id).where(
        JobRow.status.in_(("failed", "cancelled")), JobRow.finished_at < now() - FAILED_JOB_LIFE
    )
    if ids := db.scalars(old.limit(JOBS_AT_ONCE)).all():
        db.execute(delete(JobRow).where(JobRow.id.in_(ids)))
    return bool(ids)
