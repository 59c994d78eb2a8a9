"""The routes of every kind of table."""

import datetime
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import pyarrow as pa
from fastapi import Depends, Path, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.features.doubts import places
from seatcast.features.doubts import results as doubted
from seatcast.features.doubts import store as doubts
from seatcast.features.doubts.store import DoubtEntry
from seatcast.features.elections import store as elections
from seatcast.features.tables import store
from seatcast.features.tables.rows import TableRow
from seatcast.features.uploads.kinds import KINDS, Kind, ResultOptions
from seatcast.features.uploads.receiving import Received, Upload, UploadOptions, from_query, takes_file
from seatcast.features.uploads.results import receive_results
from seatcast.platform import parquet
from seatcast.platform.problems import not_found
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import IfMatch, Page, Paging, check_unchanged, json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.source import Source
from seatcast.reading.table import Report

router = feature_router("Evidence")
PREVIEW_ROWS = 10


@dataclass(frozen=True)
class TableEntry:
    name: str
    rows: int
    updated_at: datetime.datetime


@dataclass(frozen=True)
class UploadedTable:
    name: str
    rows: int
    """In the table as it now stands."""
    dry_run: bool
    report: Report
    doubts: list[DoubtEntry]
    """The results that were sent and are kept from forecasts."""
    preview: list[dict[str, Any]]
    """The first rows that were read; none, if they are respondents."""


@dataclass(frozen=True)
class StoredTable(TableEntry):
    columns: list[str]
    items: list[dict[str, Any]]
    """Empty for a table of respondents, whose rows never leave the service."""
    next: str | None


@router.get("/v1/elections/{id}/tables", openapi_extra=READ)
def list_tables(id: str, db: Database, paging: Paging) -> Page[TableEntry]:
    query = select(TableRow).filter_by(election_id=elections.find(db, id).id, current=True)
    return paging.page(
        db, query.order_by(TableRow.name), lambda row: TableEntry(row.name, row.rows, row.created_at)
    )


def _add_routes(kind: Kind) -> None:
    def own_name() -> str:
        return kind.path

    def given_name(name: Annotated[str, Path(pattern=r"^\w[\w.-]{0,59}$", examples=["main"])]) -> str:
        return kind.path.format(name=name)

    name = Depends(given_name if "{name}" in kind.path else own_name)
    options = from_query(kind.options)

    def writer(*, patch: bool) -> Callable[..., Response]:
        def write(
            id: str,
            upload: Received,
            db: Database,
            options: UploadOptions = options,
            table: str = name,
            if_match: IfMatch = None,
        ) -> Response:
            return _write(kind, table, id, upload, options, db, if_match, patch=patch)

        return write

    def get(id: str, db: Database, paging: Paging, table: str = name) -> Response:
        from pyarrow.parquet import ParquetFile

        row = _find(db, elections.find(db, id).id, table)
        file = ParquetFile(io.BytesIO(row.parquet))
        items = [] if kind.private else file.read().slice(paging.offset, paging.limit).to_pylist()
        more = paging.next_url() if items and paging.offset + len(items) < row.rows else None
        stored = StoredTable(row.name, row.rows, row.created_at, file.schema_arrow.names, items, more)
        return json_response(stored, headers={"ETag": row.etag})

    def delete(id: str, db: Database, table: str = name, if_match: IfMatch = None) -> None:
        election = elections.lock(db, id)
        check_unchanged(if_match, (row := _find(db, id, table)).etag)
        if table == "results":
            doubted.review(db, election, places.stored(db, election), {}, (), patch=False, hold=False)
            store.erase(db, election, table)
        else:
            store.remove(db, election, row, kind.private)

    def add(method: str, handler: Any, description: str, **options: Any) -> None:
        noun = kind.path.partition("/")[0].replace("-", "_")
        path = f"/v1/elections/{{id}}/{kind.path}"
        router.add_api_route(
            path,
            handler,
            methods=[method],
            name=f"{method.lower()}_{noun}",
            description=description,
            **options,
        )

    writing = {"openapi_extra": takes_file(kind.example), "response_model": UploadedTable}
    add("PUT", writer(patch=False), f"Replace the whole table. {kind.description}", **writing)
    if kind.path == "results":
        description = "Replace the rows of the districts or constituencies that are named."
        add("PATCH", writer(patch=True), description, **writing)
    add("GET", get, kind.description, openapi_extra=READ, response_model=StoredTable)
    add(
        "DELETE",
        delete,
        "Forecasts that are already made do not change.",
        openapi_extra=WRITE,
        status_code=204,
    )


def _write(
    kind: Kind,
    name: str,
    id: str,
    upload: Upload,
    options: UploadOptions,
    db: Session,
    if_match: IfMatch,
    *,
    patch: bool,
) -> Response:
    keys = []
    if kind.key:
        with upload.request.app.state.storage.transaction() as earlier:
            keys = [parquet.decode(row.parquet)] if (row := store.current(earlier, id, kind.key)) else []

    def read(source: Source, options: UploadOptions, election: Election) -> tuple[tuple[Any, bytes], Report]:
        table, report = kind.read(source, options, election, *keys)
        if kind.check:
            kind.check(election, table)
        return (table, b"" if name == "results" else parquet.encode(table)), report

    election, (table, encoded), report = upload.read(db, id, name, options, read)
    assert report
    preview = (
        []
        if kind.private
        else pa.Table.from_pandas(table.head(PREVIEW_ROWS), preserve_index=False).to_pylist()
    )
    stored = store.current(db, id, name)
    check_unchanged(if_match, etag := stored.etag if stored else None)
    found: list[DoubtEntry] = []
    if isinstance(options, ResultOptions):
        table, review = receive_results(db, election, stored, table, patch=patch, hold=options.hold)
        report.notes.extend(review.notes)
        found = [doubts.present(row, options.dry_run) for row in review.doubts]
    if options.dry_run:
        db.rollback()
    elif name == "results":
        etag = store.replace(db, election, name, parquet.encode(table), len(table)).etag
    else:
        etag = store.put(db, election, name, encoded, len(table), private=kind.private).etag
    answer = UploadedTable(name, len(table), options.dry_run, report, found, preview)
    return json_response(answer, headers={"ETag": etag} if etag else None)


def _find(db: Session, election_id: str, name: str) -> TableRow:
    if (row := store.current(db, election_id, name)) is None:
        raise not_found("table", name, "Upload it with PUT.")
    return row


for _kind in KINDS:
    _add_routes(_kind)
