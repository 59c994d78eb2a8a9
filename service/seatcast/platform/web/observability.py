"""What every request gets: an id, the safe headers, a log line and metrics."""

import logging
import re
import time

from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seatcast.platform.database import new_id
from seatcast.platform.logs import event, log, request_id
from seatcast.platform.problems import problem
from seatcast.platform.web.errors import problem_response

REQUESTS = Counter("http_requests", "Requests answered.", ["method", "handler", "status"])
SECONDS = Histogram("http_request_duration_seconds", "Time taken to answer.", ["method", "handler"])
_USABLE_ID = re.compile(rb"[\w.-]{1,64}")


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        id = given.decode() if _USABLE_ID.fullmatch(given) else new_id()
        request_id.set(id)
        started, status = time.perf_counter(), 0

        async def tagged(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                extra = [(b"x-request-id", id.encode()), (b"x-content-type-options", b"nosniff")]
                if not any(name == b"cache-control" for name, _ in message.get("headers", ())):
                    extra.append((b"cache-control", b"private, no-store"))
                message["headers"] = [*message.get("headers", ()), *extra]
            await send(message)

        try:
            await self.app(scope, receive, tagged)
        except Exception:
            log.exception("The request failed")
            if not status:
                detail = f"The service failed. Its log has the cause, under the request id {id}."
                await problem_response(problem(500, detail))(scope, receive, tagged)
        _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    # The route's template, not the path, so that callers cannot multiply the series.
    handler = getattr(scope.get("route"), "path", "none")
    REQUESTS.labels(scope["method"], handler, status).inc()
    SECONDS.labels(scope["method"], handler).observe(seconds)
    # Reads that are answered or put off are the bulk of an election night, and the metrics count them.
    level = logging.DEBUG if scope["method"] == "GET" and (status < 400 or status == 429) else logging.INFO
    event(
        "request", level, method=scope["method"], path=scope["path"], status=status, seconds=round(seconds, 4)
    )
