from fastapi import Request, Response
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from seatcast.platform.jobs import store
from seatcast.platform.jobs.rows import JobRow, Status
from seatcast.platform.jobs.store import Job
from seatcast.platform.jobs.waiting import Prefer, read_job, wait_for
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import Page, Paging, json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Jobs")


@router.get("/v1/jobs", openapi_extra=READ, response_model=Page[Job])
def list_jobs(db: Database, paging: Paging, status: Status | None = None) -> Response:
    """The newest first."""
    query = select(JobRow).filter_by(parent_id=None).order_by(JobRow.created_at.desc(), JobRow.id)
    return json_response(paging.page(db, query.filter_by(status=status) if status else query, store.present))


@router.get("/v1/jobs/{id}", openapi_extra=READ, response_model=Job)
async def get_job(id: str, request: Request, prefer: Prefer = None) -> Response:
    job = await run_in_threadpool(read_job, request.app.state.storage, id)
    return json_response(await wait_for(request, job, prefer))


@router.delete("/v1/jobs/{id}", openapi_extra=WRITE, response_model=Job)
def cancel_job(id: str, db: Database) -> Response:
    """Stop a job. One that has ended stays as it is."""
    return json_response(store.present(store.cancel(db, id)))
