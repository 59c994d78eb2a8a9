"""JSON responses, lists and entity tags."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Header, Query, Request, Response
from sqlalchemy import Select
from sqlalchemy.orm import Session

from seatcast.platform.problems import Refusal
from seatcast.platform.validation import to_json

T = TypeVar("T")
JSON = "application/json"
# A forecast never changes, but it can be withdrawn.
MAX_AGE = 60
LATEST_MAX_AGE = 2
LEAST_COMPRESSED_BYTES = 1024
INCOMPRESSIBLE = ("image/png", "application/vnd.apache.parquet", "text/event-stream")


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Skips FastAPI's validation of the answer. Bytes are taken to be JSON already."""
    return Response(value if isinstance(value, bytes) else to_json(value), status, headers, JSON)


def etag_of(content: bytes) -> str:
    return f'"{hashlib.sha256(content).hexdigest()[:32]}"'


def matches(header: str, etag: str) -> bool:
    return any(tag.strip().removeprefix("W/") in ("*", etag) for tag in header.split(","))


@dataclass(frozen=True)
class Preconditions:
    if_match: str | None
    if_none_match: str | None


async def _preconditions(
    if_match: Annotated[
        str | None, Header(description="The ETag last read; the edit is refused if it has changed.")
    ] = None,
    if_none_match: Annotated[str | None, Header(description="`*` refuses to replace what exists.")] = None,
) -> Preconditions:
    return Preconditions(if_match, if_none_match)


IfMatch = Annotated[Preconditions | None, Depends(_preconditions)]


def check_unchanged(given: Preconditions | None, etag: str | None) -> None:
    """`etag` is None for something that does not exist."""
    if given and given.if_match is not None and not (etag and matches(given.if_match, etag)):
        raise Refusal(412, "`If-Match` does not match: this has changed since you read it. Read it again.")
    if given and given.if_none_match and etag and matches(given.if_none_match, etag):
        raise Refusal(412, "`If-None-Match` matches: this exists already, and is left as it is.")


def caching(request: Request, max_age: int, *also_by: str) -> dict[str, str]:
    """The headers of an answer that opts out of the default, `private, no-store`."""
    vary = {"Vary": ", ".join(("Accept-Encoding", "Authorization", *also_by))}
    if not request.state.caller.reads_private:
        return vary | {"Cache-Control": f"public, max-age={max_age}, must-revalidate"}
    # An editor must see a change at once, so only what never changes is left in their browser.
    return vary | (
        {"Cache-Control": f"private, max-age={max_age}, must-revalidate"} if max_age == MAX_AGE else {}
    )


def is_known(request: Request, etag: str) -> bool:
    return matches(request.headers.get("if-none-match", ""), etag)


def accepts_gzip(request: Request) -> bool:
    return "gzip" in request.headers.get("accept-encoding", "")


def is_compressible(media_type: str, size: int) -> bool:
    return size >= LEAST_COMPRESSED_BYTES and media_type not in INCOMPRESSIBLE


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
