import datetime
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import Path
from sqlalchemy import select

from seatcast.features.elections import store as elections
from seatcast.features.log.rows import ChangeRow
from seatcast.features.log.undo import undo
from seatcast.platform.problems import not_found
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.links import link
from seatcast.platform.web.responses import Page, Paging
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Desk")


@dataclass(frozen=True)
class LogEntry:
    id: int
    at: datetime.datetime
    key: str | None
    """The key's name; `local` while there are no keys, and null for what the service did by itself."""
    action: str
    """Such as `polls.add` or `results.patch`."""
    summary: str
    undo: str | None
    """Where to POST to undo it, if it is of a kind that can be undone."""
    undone_by: int | None


@router.get("/v1/elections/{id}/log", openapi_extra=READ)
def list_changes(id: str, db: Database, paging: Paging) -> Page[LogEntry]:
    """Who changed what and when, the newest first."""
    query = select(ChangeRow).filter_by(election_id=elections.find(db, id).id)
    return paging.page(db, query.order_by(ChangeRow.number.desc()), _present)


@router.post("/v1/elections/{id}/log/{change_id}/undo", openapi_extra=WRITE)
def undo_change(id: str, change_id: Annotated[int, Path(ge=1, lt=2**31)], db: Database) -> LogEntry:
    """Put back what the change touched, and answer with the log's new entry. 409 names what is in the way."""
    election = elections.lock(db, id)
    if (change := db.get(ChangeRow, (id, change_id))) is None:
        raise not_found("change", str(change_id), "Take its id from the log.")
    entry = undo(db, election, change)
    db.flush()
    return _present(entry)


def _present(row: ChangeRow) -> LogEntry:
    path = link(f"/v1/elections/{quote(row.election_id)}/log/{row.number}/undo")
    can = row.undoable and not row.undone_by
    return LogEntry(
        row.number, row.at, row.key, row.action, row.summary, path if can else None, row.undone_by
    )
