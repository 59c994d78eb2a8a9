"""Moments too brief to hit through a running service."""

import threading

import pytest
from sqlalchemy import select

from seatcast.features.forecasts.work import FORECAST
from seatcast.platform.database import Storage
from seatcast.platform.jobs import shards, store
from seatcast.platform.jobs.attempt import Abandoned, Attempt
from seatcast.platform.jobs.child import Pool
from seatcast.platform.jobs.child_main import Stopped
from seatcast.platform.jobs.kinds import Task
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.settings import Settings


class FailingSupervisor:
    def carry_on(self, progress):
        raise RuntimeError("The database is read-only")


def test_a_child_whose_answer_was_never_read_gets_no_other_job(tmp_path):
    pool = Pool(tmp_path, niceness=0)
    try:
        # A new child is still loading when its supervisor is first asked.
        with pool.child() as first, pytest.raises(RuntimeError):
            first.run(print, Task("first", None), 1, FailingSupervisor())
        with pool.child() as second:
            assert second is not first
    finally:
        pool.close()


def test_a_job_that_was_just_cancelled_queues_no_shards(tmp_path):
    storage = Storage(Settings(data_dir=tmp_path))
    storage.migrate()
    queue = Queue(storage)
    with storage.transaction() as db:
        store.enqueue(db, queue, "job", store.Order(FORECAST, None), most_waiting=1)
        store.cancel(db, "job")

        with pytest.raises(Stopped):
            shards.scatter(db, queue, "job", [b"one", b"two"])

        assert db.scalars(select(JobRow.id)).all() == ["job"]


def test_an_attempt_that_loses_its_shards_to_another_leaves_the_job_on_the_queue(tmp_path):
    class Superseded(Attempt):
        def _compute(self, *_):
            self._patiently(shards.gather, ["discarded"])

    storage = Storage(Settings(data_dir=tmp_path))
    storage.migrate()
    with storage.transaction() as db:
        store.enqueue(db, queue := Queue(storage), "job", store.Order(FORECAST, None), most_waiting=1)

    with pytest.raises(Abandoned):
        Superseded("job", storage, queue, {}, 60, threading.Event()).run()
