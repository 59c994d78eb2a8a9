"""Every failure leaves the service as a problem document, or for a reader as a page."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from seatcast.engine.errors import InvalidInput
from seatcast.platform.database import UNAVAILABLE
from seatcast.platform.problems import Refusal, invalid, problem
from seatcast.platform.validation import faults

PROBLEM_JSON = "application/problem+json"
# What SQLAlchemy raises for a row that was there a moment ago.
OVERTAKEN = (NoResultFound, ObjectDeletedError, StaleDataError)
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
Headers = Mapping[str, str] | None
AsPage = Callable[[Request, Mapping[str, Any], Headers], Awaitable[Response | None]]
_HINTS = {
    404: "There is nothing at this path. See /docs.",
    405: "This path takes other methods. See `Allow`.",
}


def problem_response(document: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
    # The standard encoder escapes the half characters that a faulty request can put in a message.
    return Response(json.dumps(document), document["status"], headers, PROBLEM_JSON)


def handle_errors(app: FastAPI, as_page: AsPage) -> None:
    async def respond(request: Request, error: Exception) -> Response:
        document, headers = _problem(request, error)
        return await as_page(request, document, headers) or problem_response(document, headers)

    for kind in (
        Refusal,
        InvalidInput,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        *OVERTAKEN,
        *UNAVAILABLE,
    ):
        app.add_exception_handler(kind, respond)


def _problem(request: Request, error: Exception) -> tuple[dict[str, Any], Headers]:
    match error:
        case Refusal():
            return problem(error.status, error.detail), error.headers
        case InvalidInput():
            document = problem(422, str(error), getattr(error, "errors", None) or [error])
            return document | (getattr(error, "extensions", None) or {}), None
        case RequestValidationError():
            return invalid(*_request_faults(request, error)), None
        case HTTPException(status_code=405):
            return problem(405, _HINTS[405]), {"Allow": _allowed(request)}
        case HTTPException(status_code=status):
            return problem(status, _HINTS.get(status, error.detail)), error.headers
        case ClientDisconnect():
            return problem(400, "The body was cut short. Send it again."), None
        case _ if isinstance(error, OVERTAKEN):
            return problem(404, "This was deleted while the request was being answered."), None
    return problem(503, "The database is unavailable. Try again shortly."), {"Retry-After": "2"}


def _allowed(request: Request) -> str:
    """The router names only the methods of the first route at this path."""
    path = {name: request.scope[name] for name in ("type", "path", "root_path", "headers")}
    found = {
        method
        for method in METHODS
        if any(route.matches(path | {"method": method})[0] == Match.FULL for route in request.app.routes)
    }
    return ", ".join(method for method in METHODS if method in found or (method == "HEAD" and "GET" in found))


def _request_faults(request: Request, error: RequestValidationError) -> list[InvalidInput]:
    if error.body is None and any(item["loc"] == ("body",) for item in error.errors()):
        return [InvalidInput("body", "Send a JSON object.")]
    given = {"path": request.path_params, "query": request.query_params, "header": request.headers}
    source = error.errors()[0]["loc"][0]
    errors = [{**item, "loc": item["loc"][1:]} for item in error.errors() if item["loc"][0] == source]
    return faults(errors, given.get(source, error.body))
