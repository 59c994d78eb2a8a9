"""Taking a file from a request, and reading it before the election is locked."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from inspect import Parameter, Signature
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlencode

from fastapi import Depends, Query, Request
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.uploads import mappings
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import validate
from seatcast.platform.web.access import WRITE
from seatcast.platform.web.routing import read_body
from seatcast.reading.asking import Question, Unclear, ask_at_once
from seatcast.reading.limits import TooLarge
from seatcast.reading.memory import Remembered, remember
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import header_identifier
from seatcast.reading.source import Source, is_packed, open_source
from seatcast.reading.table import Report

T = TypeVar("T")
SMALL_BYTES = 2**20
LARGE_AT_ONCE = 2
_ONE_FILE = "Send one file, as `curl -F file=@FILE` does, and give options in the URL's query."


class UploadOptions(ReadOptions):
    dry_run: bool = False
    """Answer as usual, but store nothing."""


Given = TypeVar("Given", bound=UploadOptions)
Reader = Callable[[Source, Given, Election], tuple[T, Report | None]]


@dataclass(frozen=True)
class OpenQuestions:
    """What a 422 adds to its problem document."""

    questions: list[Question]
    mapping: Mapping[str, Any] | None
    """The query parameters with which the file would be read; null if none would do."""
    retry: str | None
    """The path and query to send it to."""


@dataclass(frozen=True)
class Upload:
    request: Request
    content: bytes

    def read(
        self, db: Session, id: str, table: str, options: Given, read: Reader[Given, T]
    ) -> tuple[ElectionRow, T, Report | None]:
        """The locked election and what `read` made of the file, which takes too long to do under the lock."""
        with self.request.app.state.storage.transaction() as earlier:
            election, memory = elections.definition(row := elections.find(earlier, id)), mappings.load(row)
        memory = [feed for feed in memory if feed.table == table]
        result, report = self.read_for(election, options, read, memory)
        row = elections.lock(db, id)
        if (latest := elections.definition(row)) != election:
            result, report = self.read_for(latest, options, read, memory)
        if report and not options.dry_run:
            remember_mapping(row, table, report)
        return row, result, report

    def read_for(
        self, election: Election, options: Given, read: Reader[Given, T], memory: Sequence[Remembered] = ()
    ) -> tuple[T, Report | None]:
        sources: dict[tuple[str | None, str | None], Source] = {}

        def attempt(tried: Given) -> tuple[T, Report | None]:
            if (key := (tried.encoding, tried.sheet)) not in sources:
                sources[key] = open_source(self.content, tried, memory)
            return read(sources[key], tried, election)

        try:
            return ask_at_once(options, attempt)
        except TooLarge as error:
            raise Refusal(413, str(error)) from None
        except Unclear as error:
            error.extensions = asdict(OpenQuestions(list(error.questions), error.mapping, self._retry(error)))
            raise

    def _retry(self, error: Unclear) -> str | None:
        if error.mapping is None:
            return None
        sent = self.request.query_params
        query = {**{name: sent.getlist(name) for name in sent}, **error.mapping}
        query |= {name: "true" for name, value in query.items() if value is True}
        return f"{quote(self.request.url.path)}?{urlencode(query, doseq=True, safe=':', quote_via=quote)}"

    def check_json_size(self, source: Source) -> None:
        if len(source.text) > (limit := self.request.app.state.settings.max_json_bytes):
            raise Refusal(413, f"The JSON is over the limit of {limit:,} bytes. Send less, or a table.")


def remember_mapping(row: ElectionRow, table: str, report: Report) -> None:
    if report.columns and report.mapping:
        headers, identify = (
            [one.header for one in report.columns],
            header_identifier(elections.definition(row)),
        )
        mappings.save(row, remember(mappings.load(row), table, headers, report.mapping, identify))


def takes_file(example: str, json_schema: dict[str, Any] | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    file = {"type": "string", "format": "binary"}
    form = {"type": "object", "properties": {"file": file}, "required": ["file"]}
    content = {
        "text/csv": {"schema": {"type": "string"}, "example": example},
        "application/json": {"schema": json_schema or {"type": "array", "items": {"type": "object"}}},
        "application/octet-stream": {"schema": file},
        "multipart/form-data": {"schema": form},
    }
    description = (
        "CSV, TSV, XLSX, XLS, ODS or JSON, gzipped or not. The content decides, not its declared type. "
        "Where it is unclear, the 422 has `questions`, a proposed `mapping`, and the `retry` path to send it to."
    )
    return WRITE | {"requestBody": {"required": True, "description": description, "content": content}}


def from_query(model: type[UploadOptions]) -> Any:
    """A dependency with a query parameter for each of the model's fields."""

    async def options(**given: Any) -> UploadOptions:
        return validate(model, given)

    parameters = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[(field.annotation, *field.metadata, Query(description=field.description))],
        )
        for name, field in model.model_fields.items()
    ]
    options.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return Depends(options)


async def _receive(request: Request) -> AsyncIterator[Upload]:
    state = request.app.state
    content = await read_body(request, state.settings.max_upload_bytes)
    # A repeated form has a new boundary, so `Idempotency-Key` must go by the file alone.
    request.state.body = content = await only_file(request, content)
    if not hasattr(state, "large_uploads"):
        state.large_uploads = asyncio.Semaphore(LARGE_AT_ONCE)
    # Reading takes several times a file's size in memory, so large ones wait their turn.
    async with state.large_uploads if len(content) > SMALL_BYTES or is_packed(content) else nullcontext():
        yield Upload(request, content)


async def only_file(request: Request, body: bytes) -> bytes:
    """The body itself, or the one file of a form."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return body

    async def pieces() -> Any:
        for start in range(0, len(body), SMALL_BYTES):
            yield body[start : start + SMALL_BYTES]

    try:
        form = await MultiPartParser(request.headers, pieces(), max_files=1, max_fields=0).parse()
    except (MultiPartException, ValueError):
        raise InvalidInput("body", _ONE_FILE) from None
    try:
        if not isinstance(file := next(iter(form.values()), None), UploadFile):
            raise InvalidInput("body", _ONE_FILE)
        return await file.read()
    finally:
        await form.close()


Received = Annotated[Upload, Depends(_receive, scope="function")]
Options = Annotated[UploadOptions, from_query(UploadOptions)]
