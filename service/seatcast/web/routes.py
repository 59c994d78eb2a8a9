from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from sqlalchemy import func, select

from seatcast.jobs.heartbeat import read_beats
from seatcast.jobs.rows import STATUSES, JobRow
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
def metrics(request: Request, db: Database) -> Response:
    """Prometheus metrics."""
    counts = dict(db.execute(select(JobRow.status, func.count()).group_by(JobRow.status)).all())
    for status in STATUSES:
        JOBS.labels(status).set(counts.get(status, 0))
    # The last worker to go has nobody to remove its row.
    beats = read_beats(db)
    WORKERS.set(len(beats) - len(request.app.state.watch.gone(beats)))
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
