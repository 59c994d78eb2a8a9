from fastapi import Response

from seatcast.features.elections import store as elections
from seatcast.features.polls import store
from seatcast.features.polls.rows import PollRow
from seatcast.features.polls.store import StoredPoll
from seatcast.platform.validation import to_json
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import IfMatch, Page, Paging, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Evidence")


@router.get("/v1/elections/{id}/polls", openapi_extra=READ, response_model=Page[StoredPoll])
def list_polls(id: str, db: Database, paging: Paging) -> Response:
    """In the order in which they arrived."""
    return json_response(paging.page(db, store.query(elections.find(db, id).id), store.present))


@router.get("/v1/elections/{id}/polls/{poll_id}", openapi_extra=READ, response_model=StoredPoll)
def get_poll(id: str, poll_id: str, db: Database) -> Response:
    return _respond(store.find(db, id, poll_id))


@router.put("/v1/elections/{id}/polls/{poll_id}", openapi_extra=WRITE, response_model=StoredPoll)
def correct_poll(id: str, poll_id: str, body: StoredPoll, db: Database, if_match: IfMatch = None) -> Response:
    """Replace a poll. Forecasts that are already made do not change."""
    election, row = elections.lock(db, id), store.find(db, id, poll_id)
    check_unchanged(if_match, _etag(row))
    store.correct(db, election, row, body)
    return _respond(row)


@router.delete("/v1/elections/{id}/polls/{poll_id}", openapi_extra=WRITE, status_code=204)
def delete_poll(id: str, poll_id: str, db: Database, if_match: IfMatch = None) -> None:
    election, row = elections.lock(db, id), store.find(db, id, poll_id)
    check_unchanged(if_match, _etag(row))
    db.delete(row)
    elections.note_change(election)


def _etag(row: PollRow) -> str:
    return etag_of(to_json(row.body))


def _respond(row: PollRow) -> Response:
    return json_response(store.present(row), headers={"ETag": _etag(row)})
