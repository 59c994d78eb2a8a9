"""A job's life in the database. Each change holds only while the job is unfinished, so it ends once."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from seatcast.platform.database import now
from seatcast.platform.jobs.kinds import JobKind, Outcome, job_kinds
from seatcast.platform.jobs.queue import LONG, QUICK, Queue
from seatcast.platform.jobs.rows import UNFINISHED, JobRow, ResultRow, Status
from seatcast.platform.problems import Problem, Refusal, not_found
from seatcast.platform.validation import to_json
from seatcast.platform.web.links import link

NOTE_SECONDS = 30


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    status: Status
    progress: float
    result: str | None
    """Where to read the result, once the job has succeeded."""
    error: Problem | None
    created_at: datetime.datetime
    started_at: datetime.datetime | None
    finished_at: datetime.datetime | None


@dataclass(frozen=True)
class Order:
    kind: JobKind
    request: Any
    """A snapshot that JSON can hold."""
    election_id: str | None = None
    tables: Mapping[str, str] | None = None
    """From `tables.store.snapshot`."""
    long: bool = True
    """False only for work of a few seconds, which has slots of its own."""


def enqueue(db: Session, queue: Queue, id: str, order: Order, most_waiting: int) -> JobRow:
    name = LONG if order.long else QUICK
    if (
        db.scalar(select(func.count()).select_from(JobRow).filter_by(status="queued", queue=name)) or 0
    ) >= most_waiting:
        detail = f"{most_waiting:,} jobs are waiting already. Try again later, or cancel some."
        raise Refusal(429, detail, {"Retry-After": "5"})
    job = JobRow(
        id=id,
        kind=order.kind.name,
        queue=name,
        election_id=order.election_id,
        request=to_json(order.request),
        tables=dict(order.tables or {}),
    )
    db.add(job)
    db.flush()
    queue.put(db, name, id)
    return job


def requeue(db: Session, queue: Queue, job: JobRow) -> None:
    job.status, job.progress = "queued", 0
    queue.forget(db, [job.id])
    queue.put(db, job.queue, job.id)


def find(db: Session, id: str) -> JobRow:
    if (job := db.get(JobRow, id)) is None or job.parent_id:
        raise not_found("job", id)
    return job


def find_result(db: Session, kind: JobKind, id: str) -> ResultRow:
    if (
        result := db.scalar(select(ResultRow).join(JobRow).where(JobRow.id == id, JobRow.kind == kind.name))
    ) is None:
        raise not_found(kind.name, id, "Check the id, and that its job has succeeded.")
    return result


def change(db: Session, id: str, **values: Any) -> JobRow | None:
    """None if the job has ended already."""
    unfinished = update(JobRow).where(JobRow.id == id, JobRow.status.in_(UNFINISHED))
    return db.scalar(unfinished.values(values).returning(JobRow))


def is_unfinished(db: Session, id: str) -> bool:
    return db.scalar(select(JobRow.status).filter_by(id=id)) in UNFINISHED


def start(db: Session, id: str) -> JobRow | None:
    return change(db, id, status="running", attempts=JobRow.attempts + 1, started_at=now())


def note_held_up(db: Session, id: str, cause: str) -> None:
    """Tell other processes that the database refuses this job's writes. Its end clears the note."""
    change(db, id, error={"held_up": cause, "at": now().timestamp()})


def why_held_up(db: Session) -> str | None:
    """The cause that any job has noted lately. An older note is that of a worker that has gone."""
    notes = db.scalars(select(JobRow.error).filter_by(status="running"))
    since = now().timestamp() - NOTE_SECONDS
    return next((note["held_up"] for note in notes if note and note["at"] > since), None)


def cancel(db: Session, id: str) -> JobRow:
    return _end(db, id, status="cancelled") or find(db, id)


def fail(db: Session, id: str, problem: Mapping[str, Any]) -> None:
    _end(db, id, status="failed", error=problem)


def succeed(db: Session, id: str, outcome: Outcome) -> None:
    if job := _end(db, id, status="succeeded", progress=1):
        db.add(ResultRow(id=id, document=outcome.document, data=outcome.data))
        db.flush()
        if store := job_kinds()[job.kind].store:
            store(db, job, outcome)


def discard_shards(db: Session, id: str) -> None:
    """This also stops those that are running."""
    db.execute(delete(JobRow).filter_by(parent_id=id))


def _end(db: Session, id: str, error: Mapping[str, Any] | None = None, **values: Any) -> JobRow | None:
    job = change(db, id, finished_at=now(), error=error, **values)
    if job and job.queue == LONG:
        discard_shards(db, id)
    return job


def present(job: JobRow) -> Job:
    return Job(
        id=job.id,
        kind=job.kind,
        status=job.status,  # type: ignore[arg-type]
        progress=job.progress,
        result=link(f"{job_kinds()[job.kind].path}/{job.id}") if job.status == "succeeded" else None,
        error=Problem(**job.error) if job.error and job.status == "failed" else None,
        created_at=job.created_at,
        started_at=job.started_at,
        finished_at=job.finished_at,
    )
