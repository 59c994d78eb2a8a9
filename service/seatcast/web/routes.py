from typing import Literal

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from sqlalchemy import func, select

from seatcast.jobs.rows import STATUSES, JobRow, WorkerRow
from seatcast.web.access import OPEN, READ
from seatcast.web.routing import Database, feature_router

router = feature_router("Service")
JOBS = Gauge("seatcast_jobs", "Jobs in the database.", ["status"])
WORKERS = Gauge("seatcast_workers", "Workers that are taken to be alive.")


@router.get("/health", openapi_extra=OPEN)
async def health() -> dict[Literal["status"], str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/ready", openapi_extra=OPEN)
def ready(db: Database) -> dict[Literal["status"], str]:
    """The database answers."""
    db.execute(select(1))
    return {"status": "ready"}


@router.get("/metrics", openapi_extra=READ, response_class=PlainTextResponse)
def metrics(db: Database) -> Response:
    """Prometheus metrics."""
    counts = dict(db.execute(select(JobRow.status, func.count()).group_by(JobRow.status)).all())
    for status in STATUSES:
        JOBS.labels(status).set(counts.get(status, 0))
    WORKERS.set(db.scalar(select(func.count()).select_from(WorkerRow)) or 0)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
