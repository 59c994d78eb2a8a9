"""The durable queue. This is the only module that knows DBOS."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import psycopg
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from dbos import error as dbos_error
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seatcast.database import Storage

QUICK, LONG, SHARDS = "quick", "long", "shards"
WORKFLOW = "run_job"
# Never to change: DBOS gives a job only to workers of the version that it was queued for.
VERSION = "1"
# Only a fallback, since a worker is woken when there is work. Frequent polling costs a tenth of a core.
POLL_SECONDS = 0.5
CHANNEL = "seatcast_jobs"


class Queue:
    def __init__(self, storage: Storage, wakes_here: bool = False) -> None:
        self.storage, self.wakes_here = storage, wakes_here
        self.client = DBOSClient(
            system_database_engine=storage.engine,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )

    def put(self, db: Session, queue: str, job_id: str) -> None:
        """In the caller's transaction, so that a job is both stored and queued, or neither."""
        self.client.enqueue_in_transaction(
            db,
            {"workflow_name": WORKFLOW, "queue_name": queue, "workflow_id": job_id, "app_version": VERSION},
            job_id,
        )
        if not self.storage.is_sqlite:
            db.execute(select(func.pg_notify(CHANNEL, queue)))

    def wake(self, queue: str) -> None:
        """Spares a job the wait for the next poll, if a worker shares this process."""
        if self.wakes_here:
            _wake([queue])

    def wake_on_notice(self, stopped: threading.Event) -> None:
        """Wake this process's worker whenever another process queues a job in Postgres."""
        url = self.storage.url.set(drivername="postgresql").render_as_string(hide_password=False)
        while not stopped.is_set():
            with (
                suppress(psycopg.Error),
                psycopg.connect(url, autocommit=True, connect_timeout=3) as connection,
            ):
                connection.execute(f"LISTEN {CHANNEL}")
                for notice in connection.notifies():
                    self.wake(notice.payload)
            stopped.wait(POLL_SECONDS)


def start_consuming(
    storage: Storage, worker_id: str, slots: Mapping[str, int], run: Callable[[str], None]
) -> None:
    DBOS(
        config={
            "name": "seatcast",
            "system_database_url": storage.full_url,
            "sys_db_pool_size": 6,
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
