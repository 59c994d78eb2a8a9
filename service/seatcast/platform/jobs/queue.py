"""The durable queue. This is the only module that knows DBOS."""

import datetime
import logging
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import psycopg
import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from dbos import error as dbos_error
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from seatcast.platform.database import Storage
from seatcast.platform.logs import event
from seatcast.platform.pulse import CONNECT_ARGS

QUICK, LONG, SHARDS = "quick", "long", "shards"
WORKFLOW = "run_job"
# Never to change: DBOS gives a job only to workers of the version that it was queued for.
VERSION = "1"
# Only a fallback, since a worker is woken when there is work. Frequent polling costs a tenth of a core.
POLL_SECONDS = 0.5
CHANNEL = "seatcast_jobs"
DBOS_CONNECTIONS = 6
# DBOS's client can neither join its rows to ours nor delete them in our transaction, so the tables are named
# here, and its version is pinned.
TABLES = ("workflow_status", "workflow_input", "workflow_output", "operation_outputs")
COLUMNS = ("workflow_uuid", "status", "executor_id", "updated_at")
WAITING, TAKEN = "ENQUEUED", "PENDING"


class Queue:
    def __init__(self, storage: Storage, wakes_here: bool = False) -> None:
        self.storage, self.wakes_here = storage, wakes_here
        self.client = DBOSClient(
            system_database_engine=storage.engine,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )
        schema = None if storage.is_sqlite else "dbos"
        self.tables = [sa.table(name, *map(sa.column, COLUMNS), schema=schema) for name in TABLES]
        self.entry = self.tables[0].c

    def put(self, db: Session, queue: str, job_id: str) -> None:
        """In the caller's transaction, so that a job is both stored and queued, or neither."""
        self.client.enqueue_in_transaction(
            db,
            {"workflow_name": WORKFLOW, "queue_name": queue, "workflow_id": job_id, "app_version": VERSION},
            job_id,
        )
        if not self.storage.is_sqlite:
            db.execute(select(func.pg_notify(CHANNEL, queue)))

    def forget(self, db: Session, job_ids: Collection[str]) -> None:
        """A job that the queue remembers cannot be put on it again."""
        for table in self.tables:
            db.execute(delete(table).where(table.c.workflow_uuid.in_(job_ids)))

    def holds(self, job_id: Any, worker_ids: sa.Select[str]) -> sa.Exists:
        """Whether the job waits its turn, or is with one of these workers."""
        taken = (self.entry.status == TAKEN) & self.entry.executor_id.in_(worker_ids)
        return sa.exists().where(self.entry.workflow_uuid == job_id, (self.entry.status == WAITING) | taken)

    def given_to(self, db: Session, worker_id: str) -> Sequence[str]:
        return db.scalars(
            select(self.entry.workflow_uuid).filter_by(status=TAKEN, executor_id=worker_id)
        ).all()

    def ended_before(self, db: Session, moment: datetime.datetime, most: int) -> Sequence[str]:
        ended = select(self.entry.workflow_uuid).where(
            self.entry.status.not_in((WAITING, TAKEN)), self.entry.updated_at < int(moment.timestamp() * 1000)
        )
        return db.scalars(ended.limit(most)).all()

    def wake(self, queue: str) -> None:
        """Spares a job the wait for the next poll, if a worker shares this process."""
        if self.wakes_here:
            _wake([queue])

    def wake_on_notice(self, stopped: threading.Event) -> None:
        """Wake this process's worker whenever another process queues a job in Postgres."""
        url = self.storage.url.set(drivername="postgresql").render_as_string(hide_password=False)
        reported = False
        while not stopped.is_set():
            try:
                with psycopg.connect(url, autocommit=True, **CONNECT_ARGS) as connection:
                    connection.execute(f"LISTEN {CHANNEL}")
                    reported = False
                    for notice in connection.notifies():
                        self.wake(notice.payload)
            except psycopg.Error as error:
                if not reported:
                    event("Notices of new jobs are cut off", logging.WARNING, detail=str(error))
                reported = True
            stopped.wait(POLL_SECONDS)


def start_consuming(
    storage: Storage, worker_id: str, slots: Mapping[str, int], run: Callable[[str], None]
) -> None:
    DBOS(
        config={
            "name": "seatcast",
            "system_database_url": storage.full_url,
            "sys_db_pool_size": DBOS_CONNECTIONS,
            "db_engine_kwargs": None if storage.is_sqlite else {"connect_args": dict(CONNECT_ARGS)},
            "application_version": VERSION,
            "executor_id": worker_id,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )

    # A step, since only a step may queue further jobs.
    @DBOS.step()
    def attempt(job_id: str) -> None:
        run(job_id)

    # The worker counts attempts itself, as it must record why a job was given up.
    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
    def run_job(job_id: str) -> None:
        attempt(job_id)
        # The slot is free only once this function has returned and that is recorded.
        for delay in (0.01, 0.05):
            threading.Timer(delay, _wake, [slots]).start()

    DBOS.launch()
    # DBOS would repeat, with a trace at each poll, an outage that is in the log already.
    logging.getLogger("dbos").addFilter(lambda _: not storage.outages.present())
    for queue, count in slots.items():
        DBOS.register_queue(queue, worker_concurrency=count, polling_interval_sec=POLL_SECONDS)


def stop_consuming(wait_seconds: float) -> None:
    DBOS.destroy(workflow_completion_timeout_sec=int(wait_seconds))


def requeue_jobs_of(worker_ids: list[str]) -> None:
    DBOS.recover_workflows(worker_ids)


def _wake(queues: Iterable[str]) -> None:
    # The worker may have stopped meanwhile.
    with suppress(dbos_error.DBOSException):
        for queue in queues:
            DBOS.wake_queue(queue)
