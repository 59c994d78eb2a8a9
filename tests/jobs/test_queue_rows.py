"""Jobs that the queue has lost are queued again, and the rows of those that have ended go."""

import datetime
import json

import pytest
import sqlalchemy as sa

from seatcast.features.forecasts import snapshots
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.work import FORECAST
from seatcast.platform.database import Storage, now
from seatcast.platform.jobs import pruning, store
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.rescue import Rescue
from seatcast.platform.jobs.rows import JobRow, WorkerRow
from seatcast.platform.settings import Settings
from seatcast.platform.upkeep.backup import back_up, restore
from seatcast.platform.validation import dump, to_json
from tests.running import until
from tests.small import REQUEST


@pytest.fixture(params=["sqlite", "postgres"])
def queue(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    (storage := Storage(Settings(data_dir=tmp_path, database_url=url))).migrate()
    return Queue(storage)


def add(queue, id, entry=None, **job):
    with queue.storage.transaction() as db:
        store.enqueue(db, queue, id, store.Order(FORECAST, None), most_waiting=99)
        if job:
            store.change(db, id, **job)
        if entry:
            db.execute(queue.tables[0].update().filter_by(workflow_uuid=id).values(entry))


def entries(queue):
    with queue.storage.transaction() as db:
        return dict(db.execute(sa.select(queue.entry.workflow_uuid, queue.entry.status)).all())


def test_only_lost_jobs_are_queued_again(queue):
    with queue.storage.transaction() as db:
        db.add_all([WorkerRow(id="me", beats=0), WorkerRow(id="other", beats=0)])
    for id, worker in {"mine": "me", "dropped": "me", "theirs": "other", "orphan": "gone"}.items():
        add(queue, id, {"status": "PENDING", "executor_id": worker}, status="running")
    add(queue, "errored", {"status": "ERROR"}, status="running")
    add(queue, "done", {"status": "SUCCESS"}, status="succeeded")
    add(queue, "forgotten")
    with queue.storage.transaction() as db:
        queue.forget(db, ["forgotten"])
    rescue = Rescue("me", ["mine"])

    rescue(queue.storage, queue, None)
    assert entries(queue)["dropped"] == "PENDING"
    rescue(queue.storage, queue, None)

    again = dict.fromkeys(["dropped", "orphan", "errored", "forgotten"], "ENQUEUED")
    assert entries(queue) == {"mine": "PENDING", "theirs": "PENDING", "done": "SUCCESS", **again}


def test_a_job_restored_beside_old_queue_rows_is_queued(queue, tmp_path):
    add(queue, "job", {"status": "SUCCESS"})
    back_up(queue.storage, tmp_path / "backup")
    with queue.storage.transaction() as db:
        db.execute(sa.delete(JobRow))

    restore(queue.storage, tmp_path / "backup")

    assert entries(queue) == {"job": "ENQUEUED"}


def test_old_failures_go_and_results_and_waiting_jobs_stay(queue, monkeypatch):
    monkeypatch.setattr(pruning, "JOBS_AT_ONCE", 1)
    old = now() - datetime.timedelta(days=31)
    for status in ("succeeded", "failed", "cancelled"):
        add(queue, status, {"status": "SUCCESS", "updated_at": 0}, status=status, finished_at=old)
    add(queue, "recent", {"status": "SUCCESS"}, status="failed", finished_at=now())
    add(queue, "waiting", {"updated_at": 0}, created_at=old)

    pruning.prune_jobs(queue.storage, queue, None)

    assert entries(queue).keys() == {"recent", "waiting"}
    with queue.storage.transaction() as db:
        assert set(db.scalars(sa.select(JobRow.id))) == {"succeeded", "recent", "waiting"}


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_worker_runs_a_job_that_the_queue_took_for_done_and_pruning_leaves_no_trace(
    kind, request, monkeypatch
):
    service = request.getfixturevalue(f"{kind}_service")
    settings = Settings(
        data_dir=service.settings["data_dir"], database_url=service.settings.get("database_url")
    )
    queue, api = Queue(Storage(settings)), service.api
    id = api.run("/v1/forecasts", REQUEST)["id"]
    until(lambda: entries(queue)[id] == "SUCCESS")
    with queue.storage.transaction() as db:
        row, inputs = db.get_one(JobRow, id), snapshots.read(db, db.get_one(ForecastRow, id).snapshot_id)
        db.execute(sa.text("DELETE FROM results WHERE id = :id"), {"id": id})
        row.status, row.request = "queued", to_json(json.loads(row.request) | {"snapshot": dump(inputs)})

    job = api.get(f"/v1/jobs/{id}", headers={"Prefer": "wait=60"}).json()
    assert job["status"] == "succeeded", job["error"]

    until(lambda: entries(queue)[id] == "SUCCESS")
    monkeypatch.setattr(pruning, "QUEUE_ROW_LIFE", datetime.timedelta(seconds=-1))
    pruning.prune_jobs(queue.storage, queue, None)
    with queue.storage.transaction() as db:
        (every := sa.MetaData()).reflect(db.connection(), schema=queue.tables[0].schema)
        keyed = [table for table in every.tables.values() if "workflow_uuid" in table.c]
        assert len(keyed) >= len(queue.tables)
        assert not [table for table in keyed if db.execute(table.select().filter_by(workflow_uuid=id)).all()]
    assert api.get(f"/v1/forecasts/{id}").is_success
