"""JSON responses, lists and entity tags."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Header, Query, Request, Response
from sqlalchemy import Select
from sqlalchemy.orm import Session

from seatcast.problems import Refusal
from seatcast.validation import to_json

T = TypeVar("T")
JSON = "application/json"
IfMatch = Annotated[
    str | None, Header(description="The ETag last read; the edit is refused if it has changed.")
]


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Skips FastAPI's validation of the answer. Bytes are taken to be JSON already."""
    return Response(value if isinstance(value, bytes) else to_json(value), status, headers, JSON)


def etag_of(content: bytes) -> str:
    return f'"{hashlib.sha256(content).hexdigest()[:32]}"'


def matches(header: str, etag: str) -> bool:
    return any(tag.strip().removeprefix("W/") in ("*", etag) for tag in header.split(","))


def check_unchanged(if_match: str | None, etag: str | None) -> None:
    """`etag` is None for something that does not exist."""
    if if_match is not None and not (etag and matches(if_match, etag)):
        raise Refusal(412, "`If-Match` does not match: this has changed since you read it. Read it again.")


def cached_response(
    request: Request,
    etag: str,
    content: Callable[[], bytes],
    media_type: str = JSON,
    max_age: int = 0,
    **headers: str,
) -> Response:
    """Answers 304 without making the content, if the caller has it. Only keyless answers may be shared."""
    audience = "private" if request.state.caller.reads_private else "public"
    headers |= {"ETag": etag, "Cache-Control": f"{audience}, max-age={max_age}, must-revalidate"}
    if matches(request.headers.get("if-none-match", ""), etag):
        return Response(status_code=304, headers=headers)
    return Response(content(), headers=headers, media_type=media_type)


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None


@dataclass(frozen=True)
class Pager:
    request: Request
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0

    def page(self, db: Session, query: Select[Any], present: Callable[[Any], T]) -> Page[T]:
        rows = db.scalars(query.limit(self.limit + 1).offset(self.offset)).all()
        more = self.next_url() if len(rows) > self.limit else None
        return Page([present(row) for row in rows[: self.limit]], more)

    def next_url(self) -> str:
        following = self.request.url.include_query_params(offset=self.offset + self.limit)
        return f"{following.path}?{following.query}"


Paging = Annotated[Pager, Depends()]
