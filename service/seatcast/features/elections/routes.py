import datetime
from dataclasses import dataclass
from typing import Annotated, Any

import orjson
from fastapi import Body, Path, Response
from sqlalchemy import select, update

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.features.elections import store
from seatcast.features.elections.patching import patched
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.examples import ELECTION
from seatcast.features.rehearsals import store as rehearsals
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.validation import validate
from seatcast.platform.web.access import ADMIN, PUBLIC, READ, WRITE
from seatcast.platform.web.responses import IfMatch, Page, Paging, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import CurrentCaller, Database, feature_router

router = feature_router("Elections")
ID = r"^\w[\w.-]{0,99}$"
NewId = Annotated[str, Path(pattern=ID, examples=["example"])]


@dataclass(frozen=True, kw_only=True)
class StoredElection(Election):
    id: str | None = None
    """The id in the path. It is accepted so that what was read can be sent back."""


@dataclass(frozen=True)
class ElectionEntry:
    id: str
    name: str | None
    date: datetime.date | None
    public: bool


@router.get("/v1/elections", openapi_extra=PUBLIC)
def list_elections(db: Database, caller: CurrentCaller, paging: Paging) -> Page[ElectionEntry]:
    """Without a key, only the public ones."""
    query = select(ElectionRow).order_by(ElectionRow.id)
    query = query if caller.reads_private else query.where(ElectionRow.public)
    return paging.page(db, query, lambda row: ElectionEntry(row.id, row.name, row.date, row.public))


@router.put(
    "/v1/elections/{id}",
    openapi_extra=WRITE,
    response_model=StoredElection,
    responses={201: {"model": StoredElection}},
)
def put_election(
    id: NewId,
    body: Annotated[StoredElection, Body(examples=[ELECTION])],
    db: Database,
    if_match: IfMatch = None,
) -> Response:
    """Create or replace an election. Its polls, tables and forecasts are kept."""
    _check_id(id, body)
    created = store.create(db, id)
    row = store.lock(db, id)
    check_unchanged(if_match, None if created else etag_of(row.definition))
    store.save(row, body)
    return election_response(row, 201 if created else 200)


@router.patch("/v1/elections/{id}", openapi_extra=WRITE, response_model=StoredElection)
def patch_election(
    id: str,
    body: Annotated[dict[str, Any], Body(examples=[{"parties": [{"id": "A", "color": "#c0392b"}]}])],
    db: Database,
    if_match: IfMatch = None,
) -> Response:
    """Change what is named, and keep the rest. Null removes a field.

    `parties` and `districts` go by id, name or alias: a list changes or adds some, and `{"ID": null}` removes one.
    """
    row = store.lock(db, id)
    check_unchanged(if_match, etag_of(row.definition))
    election = validate(StoredElection, patched(store.definition(row), orjson.loads(row.definition), body))
    _check_id(id, election)
    store.save(row, election, "election.patch")
    return election_response(row)


@router.get("/v1/elections/{id}", openapi_extra=READ, response_model=StoredElection)
def get_election(id: str, db: Database) -> Response:
    return election_response(store.find(db, id))


@router.delete("/v1/elections/{id}", openapi_extra=ADMIN, status_code=204)
def delete_election(id: str, db: Database, if_match: IfMatch = None) -> None:
    """Delete an election with its polls and tables. Its forecasts stay, as private ones."""
    # Jobs first, which is the order in which a worker locks them. One that came meanwhile means starting again.
    while attempt := db.begin_nested():
        db.execute(update(JobRow).filter_by(election_id=id).values(election_id=None))
        row = store.lock(db, id)
        if not db.scalar(select(JobRow.id).filter_by(election_id=id).limit(1)):
            break
        attempt.rollback()
    check_unchanged(if_match, etag_of(row.definition))
    rehearsals.discard(db, id)
    db.delete(row)


def _check_id(id: str, election: StoredElection) -> None:
    if election.id not in (None, id):
        raise InvalidInput("id", f"This differs from the id in the path, {id!r}. Remove it.")


def election_response(row: ElectionRow, status: int = 200) -> Response:
    return json_response(
        {"id": row.id, **orjson.loads(row.definition)}, status, {"ETag": etag_of(row.definition)}
    )
