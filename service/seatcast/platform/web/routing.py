"""The route class that every feature uses, and the dependencies that handlers ask for."""

import io
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Annotated, Any, get_args, get_origin

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from seatcast.engine.errors import InvalidInput, unknown
from seatcast.platform.database import KEY_NAME
from seatcast.platform.problems import Problem, Refusal
from seatcast.platform.validation import parse_json
from seatcast.platform.web.access import Caller
from seatcast.platform.web.errors import PROBLEM_JSON
from seatcast.platform.web.lanes import Lane

# Larger bodies are parsed off the event loop, so that readers do not wait for them.
INLINE_PARSE_BYTES = 2**16
MAX_JSON_VALUES = 1_000_000
MAX_FILE_BYTES = 2**25
# A crowd's questions must fit in memory together.
MAX_KEYLESS_BYTES = 2**17


class Route(APIRoute):
    """Checks the caller before reading the body, and reads a JSON body whatever its content type says.

    With the query option that `x-file-with` names, the body is a file instead, and is left in `request.state.body`.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        if "x-scope" not in (self.openapi_extra or {}):
            raise TypeError(f"{self.path} declares no scope. Pass one from web.access as `openapi_extra`.")
        scope = (self.openapi_extra or {})["x-scope"]
        file_option = (self.openapi_extra or {}).get("x-file-with")
        options = {
            one.alias: one.field_info.annotation
            for one in get_flat_params(self.dependant)
            if isinstance(one.field_info, Query)
        }
        single = {
            name
            for name, kind in options.items()
            if not {list, tuple} & set(map(get_origin, (kind, *get_args(kind))))
        }
        # Links to pages gain tracking parameters on their way to a reader.
        strict = self.path.startswith("/v1/")

        async def handle(request: Request) -> Response:
            request.state.caller = await request.app.state.gate.admit(request, scope, self.path == "/metrics")
            request.state.body = b""
            if "\0" in request.scope["path"]:
                raise Refusal(404, "There is nothing at this path.")
            for name in sorted(request.query_params) if strict and request.scope["query_string"] else ():
                if name not in options:
                    raise unknown("query", "option", name, sorted(options))
                # All but the last would be dropped in silence.
                if name in single and len(set(request.query_params.getlist(name))) > 1:
                    raise InvalidInput(f"query.{name}", "This option takes one value. Give it once.")
            if not self.body_field:
                return await handler(request)
            return await handler(await _JsonRequest.read(request, file_option))

        return handle


class _JsonRequest(Request):
    text: bytes
    value: Any

    @classmethod
    async def read(cls, request: Request, file_option: str | None) -> "_JsonRequest":
        is_file, settings = file_option in request.query_params, request.app.state.settings
        limit = min(settings.max_upload_bytes, MAX_FILE_BYTES) if is_file else settings.max_json_bytes
        text = await read_body(
            request, limit if request.state.caller.scope else min(limit, MAX_KEYLESS_BYTES)
        )
        parsed = cls(request.scope, request.receive)
        parsed.text = b"" if is_file else text
        if not parsed.text:
            return parsed
        if text.count(b",") + text.count(b"[") > MAX_JSON_VALUES:
            raise Refusal(
                413, f"The body holds over {MAX_JSON_VALUES:,} values. Upload large tables as files."
            )
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        try:
            small = len(text) < INLINE_PARSE_BYTES
            parsed.value = parse_json(text) if small else await run_in_threadpool(parse_json, text)
        except InvalidInput as error:
            if not file_option or text.lstrip().startswith(b"{"):
                raise
            raise InvalidInput("body", f"{error.message} With a file, add `?{file_option}=`.") from None
        return parsed

    async def body(self) -> bytes:
        return self.text

    async def json(self) -> Any:
        return self.value


async def read_body(request: Request, limit: int) -> bytes:
    """The raw body, refused as soon as it is known to pass `limit` bytes."""
    too_large = Refusal(413, f"The body is over the limit of {limit:,} bytes. Send less at once.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = io.BytesIO()
    async for chunk in request.stream():
        if received.tell() + len(chunk) > limit:
            raise too_large
        received.write(chunk)
    request.state.body = body = received.getvalue()
    return body


def feature_router(tag: str) -> APIRouter:
    content = {PROBLEM_JSON: {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}}
    responses: dict[int | str, dict[str, Any]] = {
        "4XX": {"description": "The request is refused, and nothing is stored.", "content": content},
        "503": {"description": "The database is unavailable; see `Retry-After`.", "content": content},
    }
    return APIRouter(
        tags=[tag],
        route_class=Route,
        responses=responses,
        generate_unique_id_function=lambda route: route.name,
    )


async def _turn(request: Request) -> AsyncIterator[Lane]:
    state = request.app.state
    writes = request.scope["route"].openapi_extra["x-scope"] in ("write", "admin")
    lane = state.writers if writes else state.readers.of(request).pages
    async with lane.turn():
        yield lane
    if writes:
        state.readers.forget()


def _transaction(
    request: Request, lane: Annotated[Lane, Depends(_turn, scope="function")]
) -> Iterator[Session]:
    with lane.transaction() as session:
        session.info[KEY_NAME] = request.state.caller.name
        yield session


async def _caller(request: Request) -> Caller:
    return request.state.caller


# With this scope the commit comes before the response, so a failed commit is never answered with success.
Database = Annotated[Session, Depends(_transaction, scope="function")]
CurrentCaller = Annotated[Caller, Depends(_caller)]
