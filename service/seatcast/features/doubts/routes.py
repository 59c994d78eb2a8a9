from dataclasses import dataclass

from sqlalchemy.orm import Session

from seatcast.engine.declared.options import Options
from seatcast.features.doubts import store
from seatcast.features.doubts.rows import DoubtRow, Status
from seatcast.features.doubts.settling import settle
from seatcast.features.doubts.store import DoubtEntry
from seatcast.features.elections import store as elections
from seatcast.features.log import store as log
from seatcast.platform.problems import not_found
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import Page, Paging
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Desk")
PATH = "/v1/elections/{id}/doubts"


@dataclass(frozen=True, kw_only=True)
class Desk(Options):
    hold: bool = True
    """Whether improbable results and polls are held in doubt."""


@router.get(PATH, openapi_extra=READ)
def list_doubts(id: str, db: Database, paging: Paging, status: Status = "held") -> Page[DoubtEntry]:
    """Evidence that is stored but kept from forecasts, the oldest first."""
    return paging.page(db, store.query(elections.find(db, id).id).filter_by(status=status), store.present)


@router.get(PATH + "/{doubt_id}", openapi_extra=READ)
def get_doubt(id: str, doubt_id: str, db: Database) -> DoubtEntry:
    return store.present(_find(db, id, doubt_id))


@router.post(PATH + "/{doubt_id}/confirm", openapi_extra=WRITE, status_code=204)
def confirm_evidence(id: str, doubt_id: str, db: Database) -> None:
    """It is true, and forecasts use it from now on."""
    settle(db, elections.lock(db, id), [_find(db, id, doubt_id)], "confirm")


@router.post(PATH + "/{doubt_id}/reject", openapi_extra=WRITE, status_code=204)
def reject_evidence(id: str, doubt_id: str, db: Database) -> None:
    """It is wrong, and no forecast uses it, however often it is sent. A correction takes its place."""
    settle(db, elections.lock(db, id), [_find(db, id, doubt_id)], "reject")


@router.get("/v1/elections/{id}/desk", openapi_extra=READ)
def get_desk(id: str, db: Database) -> Desk:
    return Desk(hold=elections.find(db, id).holds_doubts)


@router.put("/v1/elections/{id}/desk", openapi_extra=WRITE)
def put_desk(id: str, body: Desk, db: Database) -> Desk:
    """Turning `hold` off releases all that is held. What was rejected stays so."""
    election = elections.lock(db, id)
    if election.holds_doubts != body.hold:
        election.holds_doubts = body.hold
        log.record(db, id, "desk.put", f"Turned holding {'on' if body.hold else 'off'}.")
    if not body.hold:
        settle(db, election, db.scalars(store.query(id).filter_by(status="held")).all(), "release")
    return body


def _find(db: Session, election_id: str, id: str) -> DoubtRow:
    if (row := db.scalar(store.query(election_id).filter_by(id=id))) is None:
        raise not_found("doubt", id, "It may have been settled or corrected: see the election's log.")
    return row
