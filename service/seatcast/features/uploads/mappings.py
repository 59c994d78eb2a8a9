"""The mappings that an election remembers."""

from dataclasses import asdict

from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.log import store as log
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import Page
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.memory import Remembered

router = feature_router("Evidence")
PATH = "/v1/elections/{id}/mappings"


def load(row: ElectionRow) -> list[Remembered]:
    return [Remembered(**feed) for feed in (row.mappings or {}).get("items", ())]


def save(row: ElectionRow, memory: list[Remembered]) -> None:
    row.mappings = {"items": list(map(asdict, memory))} if memory else None


@router.get(PATH, openapi_extra=READ)
def list_mappings(id: str, db: Database) -> Page[Remembered]:
    """A later file of the same table, with the same headers, is read with the same mapping."""
    return Page(load(elections.find(db, id)), None)


@router.delete(PATH, openapi_extra=WRITE, status_code=204)
def forget_mappings(id: str, db: Database, table: str | None = None) -> None:
    """Forget them all, or those of one table, such as `results`."""
    row = elections.lock(db, id)
    save(row, [feed for feed in load(row) if table not in (None, feed.table)])
    log.record(
        db, id, "mappings.delete", f"Forgot the mappings of {table!r}." if table else "Forgot all mappings."
    )
