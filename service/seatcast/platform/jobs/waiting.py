"""Accepting a job over HTTP, and `Prefer: wait`."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Header, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from seatcast.platform.database import UNAVAILABLE, Storage
from seatcast.platform.jobs import store
from seatcast.platform.jobs.kinds import job_kinds
from seatcast.platform.jobs.rows import UNFINISHED, JobRow, ResultRow
from seatcast.platform.jobs.store import Job, Order
from seatcast.platform.web.access import WRITE
from seatcast.platform.web.errors import problem_response
from seatcast.platform.web.idempotency import Once
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Readers
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database

LONGEST_WAIT_SECONDS = 600
# A job that another process runs is looked at this often: eagerly at first, then less so.
POLL_SECONDS = (0.02, 0.25)
Prefer = Annotated[
    str | None,
    Header(description="`wait=60` holds the answer until the job ends, for that many seconds at most."),
]


class Completions:
    """Wakes the requests that wait for a job when this process's worker ends it."""

    def __init__(self, readers: Readers) -> None:
        self.readers = readers
        self.waiting: dict[str, tuple[asyncio.AbstractEventLoop, asyncio.Event]] = {}

    def announce(self, job_id: str) -> None:
        self.readers.forget()
        if waiter := self.waiting.get(job_id):
            waiter[0].call_soon_threadsafe(waiter[1].set)


async def wait_for(request: Request, job: Job, prefer: str | None) -> Job:
    state, started = request.app.state, time.monotonic()
    asked = re.search(r"\bwait\s*=\s*\"?([0-9]{1,9})", prefer or "", re.IGNORECASE)
    deadline = started + min(int(asked[1]), LONGEST_WAIT_SECONDS) if asked else started
    ended = asyncio.Event()
    state.completions.waiting[job.id] = (asyncio.get_running_loop(), ended)
    try:
        while job.status in UNFINISHED and (moment := time.monotonic()) < deadline and not state.closing:
            pause = min(max((moment - started) / 10, POLL_SECONDS[0]), POLL_SECONDS[1], deadline - moment)
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), pause)
            ended.clear()
            # The job is accepted whatever happens to the database now, so the caller must get its id.
            with suppress(*UNAVAILABLE):
                job = await run_in_threadpool(read_job, state.storage, job.id)
    finally:
        state.completions.waiting.pop(job.id, None)
    if job.status == "succeeded":
        state.readers.forget()
    return job


def read_job(storage: Storage, id: str) -> Job:
    with storage.transaction() as db:
        return store.present(store.find(db, id))


class _Accepted(Response):
    """Sent after the request's transaction has committed, which is when the job can start."""

    def __init__(self, request: Request, job: JobRow, prefer: str | None) -> None:
        super().__init__()
        self.request, self.job, self.queue, self.prefer = request, store.present(job), job.queue, prefer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.request.app.state.queue.wake(self.queue)
        job = await wait_for(self.request, self.job, self.prefer)
        response = json_response(job, 202, {"Location": link(f"/v1/jobs/{job.id}")})
        if self.prefer and job.result:
            with suppress(*UNAVAILABLE):
                document = await run_in_threadpool(self._document)
                response = json_response(document, 201, {"Location": job.result})
        elif self.prefer and job.error and job.error.status < 500:
            response = problem_response({**vars(job.error), "instance": link(f"/v1/jobs/{job.id}")})
        await response(scope, receive, send)

    def _document(self) -> bytes:
        with self.request.app.state.storage.transaction() as db:
            return job_kinds()[self.job.kind].present(db.get_one(ResultRow, self.job.id).document)


@dataclass(frozen=True)
class Submitter:
    request: Request
    db: Database
    once: Once
    prefer: Prefer = None

    def submit(self, order: Callable[[], Order]) -> Response:
        """Accept a job. `order` checks the request and takes its snapshot; a repeated request skips it."""
        state = self.request.app.state
        id, repeated = self.once.claim(self.db)
        if repeated:
            job = store.find(self.db, id)
        else:
            job = store.enqueue(self.db, state.queue, id, order(), state.settings.max_queued_jobs)
        return _Accepted(self.request, job, self.prefer)


Jobs = Annotated[Submitter, Depends()]


def starts_job(result: Any) -> dict[str, Any]:
    """The decorator's options for a route that answers with `Jobs.submit`."""
    finished = {"model": result, "description": "The result, if it was ready within `Prefer: wait`."}
    return {"status_code": 202, "response_model": Job, "responses": {201: finished}, "openapi_extra": WRITE}
