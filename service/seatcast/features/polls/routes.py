import datetime
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Response
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput
from seatcast.features.doubts import store as doubts
from seatcast.features.doubts.polls import review
from seatcast.features.doubts.rows import DoubtRow
from seatcast.features.doubts.store import Hold
from seatcast.features.elections import store as elections
from seatcast.features.polls import store
from seatcast.features.polls.rows import PollRow
from seatcast.features.polls.store import StoredPoll
from seatcast.platform.validation import to_json
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import IfMatch, Page, Paging, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Evidence")


@dataclass(frozen=True)
class Filter:
    pollster: Annotated[
        list[str] | None, Query(description="Whatever its case or spacing. Repeat it for several.")
    ] = None
    since: Annotated[datetime.date | None, Query(description="The earliest `end_date`.")] = None
    until: Annotated[datetime.date | None, Query(description="The latest `end_date`.")] = None

    def query(self, db: Session, election_id: str) -> Select[Any]:
        query, pollster, ended = (
            store.query(election_id),
            *(PollRow.body[name].as_string() for name in ("pollster", "end_date")),
        )
        if self.pollster is not None:
            names = db.scalars(select(pollster).where(PollRow.election_id == election_id).distinct())
            wanted = set(map(fold, self.pollster))
            query = query.where(pollster.in_([one for one in names if one and fold(one) in wanted]))
        query = query.where(ended >= str(self.since)) if self.since else query
        return query.where(ended <= str(self.until)) if self.until else query


@dataclass(frozen=True)
class DeletedPolls:
    deleted: int


@router.get("/v1/elections/{id}/polls", openapi_extra=READ, response_model=Page[StoredPoll])
def list_polls(id: str, db: Database, paging: Paging, which: Annotated[Filter, Depends()]) -> Response:
    """In the order in which they arrived."""
    doubted = doubts.of(db, elections.find(db, id), "poll")
    return json_response(paging.page(db, which.query(db, id), lambda row: _present(row, doubted)))


@router.delete("/v1/elections/{id}/polls", openapi_extra=WRITE)
def delete_polls(
    id: str,
    db: Database,
    which: Annotated[Filter, Depends()],
    all: Annotated[bool, Query(description="Needed to delete every poll, with no filter.")] = False,
) -> DeletedPolls:
    """Delete the polls that the same query lists. The log can undo it."""
    election = elections.lock(db, id)
    if which == Filter() and not all:
        raise InvalidInput(
            "query", "Say which polls: give `pollster`, `since` or `until`, or else `all=true`."
        )
    rows = db.scalars(which.query(db, id)).all()
    for row in rows:
        db.delete(row)
    review(db, election, "delete", store.states(rows))
    return DeletedPolls(len(rows))


@router.get("/v1/elections/{id}/polls/{poll_id}", openapi_extra=READ, response_model=StoredPoll)
def get_poll(id: str, poll_id: str, db: Database) -> Response:
    row = store.find(db, id, poll_id)
    poll: dict[str, Any] = {"doubts": []} | _present(row, doubts.of(db, elections.find(db, id), "poll"))
    return json_response(poll, headers={"ETag": _etag(row)})


@router.put("/v1/elections/{id}/polls/{poll_id}", openapi_extra=WRITE, response_model=StoredPoll)
def correct_poll(
    id: str, poll_id: str, body: StoredPoll, db: Database, if_match: IfMatch = None, hold: Hold = True
) -> Response:
    """Replace a poll. Forecasts that are already made do not change."""
    election, row = elections.lock(db, id), store.find(db, id, poll_id)
    check_unchanged(if_match, _etag(row))
    before = store.states([row])
    store.correct(db, election, row, body)
    found = list(map(doubts.present, review(db, election, "correct", before, [row.id], hold)))
    return json_response(store.present(row) | {"doubts": found}, headers={"ETag": _etag(row)})


@router.delete("/v1/elections/{id}/polls/{poll_id}", openapi_extra=WRITE, status_code=204)
def delete_poll(id: str, poll_id: str, db: Database, if_match: IfMatch = None) -> None:
    election, row = elections.lock(db, id), store.find(db, id, poll_id)
    check_unchanged(if_match, _etag(row))
    db.delete(row)
    review(db, election, "delete", store.states([row]))


def _etag(row: PollRow) -> str:
    return etag_of(to_json(row.body))


def _present(row: PollRow, doubted: dict[str, DoubtRow]) -> dict[str, Any]:
    return store.present(row) | ({"doubts": [doubts.present(doubted[row.id])]} if row.id in doubted else {})
