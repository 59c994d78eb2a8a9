from dataclasses import dataclass
from urllib.parse import quote

from fastapi import Response
from sqlalchemy import select

from seatcast.features.assets import store as assets
from seatcast.features.doubts import store as doubts
from seatcast.features.elections import store as elections
from seatcast.features.log import store as log
from seatcast.features.polls import store as polls
from seatcast.features.polls.rows import PollRow
from seatcast.features.rehearsals.store import discard
from seatcast.features.tables import store as tables
from seatcast.features.tables.rows import TableRow
from seatcast.platform.database import new_id
from seatcast.platform.problems import Refusal, not_found
from seatcast.platform.web.access import WRITE
from seatcast.platform.web.links import link
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Publishing")
PATH = "/v1/elections/{id}/rehearsal"


@dataclass(frozen=True)
class Rehearsal:
    id: str
    """An election's id, for every route that takes one."""
    url: str
    page: str


@router.put(PATH, openapi_extra=WRITE, status_code=201, response_model=Rehearsal)
def start_rehearsal(id: str, db: Database) -> Response:
    """Copy the election with its refresh and all its evidence but results. An earlier copy is discarded.

    The copy takes results of any date, and can never be public.
    """
    real = elections.lock(db, id)
    if real.rehearsal_of:
        raise Refusal(409, f"This is a rehearsal already. Start it again from {real.rehearsal_of!r}.")
    discard(db, id)
    if not elections.create(db, copy_id := f"{id[:90]}.rehearsal"):
        raise Refusal(409, f"The id {copy_id!r} is another election's. Delete that one first.")
    copy = elections.lock(db, copy_id)
    copy.rehearsal_of, copy.refresh, copy.holds_doubts = id, real.refresh, real.holds_doubts
    copy.presentation = real.presentation
    assets.copy(db, real, copy)
    elections.save(copy, elections.definition(real))
    originals = db.scalars(polls.query(id)).all()
    doubted, ids = doubts.states(doubts.of(db, real, "poll")), {one.id: new_id() for one in originals}
    db.add_all(
        PollRow(
            id=ids[one.id],
            election_id=copy_id,
            position=one.position,
            fingerprint=one.fingerprint,
            body=one.body,
        )
        for one in originals
    )
    doubts.restore(db, copy, "poll", {ids[original]: state for original, state in doubted.items()})
    log.record(db, id, "rehearsal.put", "Started a rehearsal.")
    for table in db.scalars(select(TableRow).filter_by(election_id=id, current=True)).all():
        if table.name != "results":
            tables.replace(db, copy, table.name, table.parquet, table.rows)
    url = link(f"/v1/elections/{quote(copy_id)}")
    return json_response(
        Rehearsal(copy_id, url, link(f"/elections/{quote(copy_id)}")), 201, {"Location": url}
    )


@router.delete(PATH, openapi_extra=WRITE, status_code=204)
def end_rehearsal(id: str, db: Database) -> None:
    """Delete the copy, with its results, jobs and forecasts."""
    elections.lock(db, id)
    if not discard(db, id):
        raise not_found("rehearsal of", id, "Start one with PUT.")
    log.record(db, id, "rehearsal.delete", "Ended the rehearsal.")
