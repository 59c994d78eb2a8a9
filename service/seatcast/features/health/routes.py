import asyncio
from contextlib import suppress
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from sqlalchemy import func, select
from starlette.concurrency import run_in_threadpool

from seatcast.features.publishing.refresh import count_failing
from seatcast.platform.database import UNAVAILABLE, Storage, now
from seatcast.platform.jobs.heartbeat import Watch, read_beats
from seatcast.platform.jobs.rows import STATUSES, JobRow
from seatcast.platform.outages import EXPLANATIONS
from seatcast.platform.problems import Refusal
from seatcast.platform.web.access import BRIEF_SECONDS, OPEN, READ
from seatcast.platform.web.routing import feature_router

router = feature_router("Service")
JOBS = Gauge("seatcast_jobs", "Jobs in the database.", ["status"])
OLDEST = Gauge("seatcast_oldest_job_seconds", "How long a job has been waiting or running.", ["status"])
READY = Gauge("seatcast_ready", "1 while the database can be read and written.")
REFRESHES = Gauge("seatcast_failing_refreshes", "Elections whose last refresh failed, or could not start.")
WORKERS = Gauge("seatcast_workers", "Workers that are taken to be alive.")


@router.get("/health", openapi_extra=OPEN)
async def health() -> dict[Literal["status"], str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/ready", openapi_extra=OPEN)
async def ready(request: Request) -> dict[Literal["status", "warning"], str]:
    """The database can be read and written. A `warning` is of a fault that another process would share."""
    if fault := await request.app.state.readiness.fault():
        raise Refusal(503, EXPLANATIONS[fault], {"Retry-After": "2"})
    with suppress(TimeoutError, Refusal, *UNAVAILABLE):
        async with asyncio.timeout(BRIEF_SECONDS):
            if await request.app.state.readers.keyed.recent.get(count_failing):
                return {
                    "status": "ready",
                    "warning": "An election's refresh is failing. See its `last_refresh`.",
                }
    return {"status": "ready"}


@router.get("/metrics", openapi_extra=READ, response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Prometheus metrics. While the database cannot be read, those of jobs and workers stay as they were."""
    state = request.app.state
    READY.set(await state.readiness.fault() is None)
    with suppress(*UNAVAILABLE):
        await run_in_threadpool(_measure_work, state.storage, state.watch)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


def _measure_work(storage: Storage, watch: Watch) -> None:
    with storage.transaction() as db:
        counts = dict(db.execute(select(JobRow.status, func.count()).group_by(JobRow.status)).all())
        for status in STATUSES:
            JOBS.labels(status).set(counts.get(status, 0))
        for status, since in (("queued", JobRow.created_at), ("running", JobRow.started_at)):
            oldest = db.scalar(select(func.min(since)).where(JobRow.status == status))
            OLDEST.labels(status).set((now() - oldest).total_seconds() if oldest else 0)
        REFRESHES.set(count_failing(db))
        beats = read_beats(db)
    # The last worker to go has nobody to remove its row.
    WORKERS.set(len(beats) - len(watch.gone(beats)))
