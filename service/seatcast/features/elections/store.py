"""Reading and writing elections."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import orjson
from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session, object_session

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import listed
from seatcast.features.elections.renaming import with_former_ids
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts.embargoes import heed_timezone
from seatcast.features.log import store as log
from seatcast.features.tables.rows import TableRow
from seatcast.platform.database import insert_new, now
from seatcast.platform.problems import Refusal, not_found
from seatcast.platform.validation import dump, to_json, validate


def find(db: Session, id: str) -> ElectionRow:
    if (row := db.get(ElectionRow, id)) is None:
        raise missing(id)
    return row


def lock(db: Session, id: str) -> ElectionRow:
    """The election, held until the transaction ends. Whatever changes or copies its evidence takes this first."""
    # An update, as SQLite has no SELECT FOR UPDATE.
    touch = update(ElectionRow).where(ElectionRow.id == id).values(public=ElectionRow.public)
    if (row := db.scalar(touch.returning(ElectionRow).execution_options(populate_existing=True))) is None:
        raise missing(id)
    return row


def create(db: Session, id: str) -> bool:
    """Make room for an election that is about to be saved. False if it exists."""
    while not insert_new(db, ElectionRow, id=id, definition=b""):
        # It may be deleted before it is locked.
        with suppress(Refusal):
            return not lock(db, id)
    return True


def save(row: ElectionRow, election: Election, action: str = "election.put") -> None:
    before, db = row.definition, object_session(row)
    assert db
    _write(row, election)
    if not before:
        log.record(db, row.id, "election.create", "Created the election.")
    elif before != row.definition:
        old, new = states(before), states(row.definition)
        pieces = [piece for kind in old for piece in log.compare(kind, old[kind], new[kind])]
        names = (piece.id if piece.kind == "field" else f"district {piece.id}" for piece in pieces)
        log.record(db, row.id, action, f"Changed {listed(names) or 'only the order of names'}.", pieces)


def states(definition: bytes) -> dict[log.Kind, log.States]:
    """The pieces that can be undone apart. Among the fields, `districts` has only their ids."""
    fields = orjson.loads(definition)
    districts = {district["id"]: district for district in fields["districts"]}
    return {"field": fields | {"districts": list(districts)}, "district": districts}


def restore(row: ElectionRow, given: Mapping[log.Kind, log.States]) -> None:
    fields = {name: value for name, value in given["field"].items() if value is not None}
    fields["districts"] = [given["district"].get(id) for id in fields["districts"]]
    _write(row, validate(Election, fields))


def _write(row: ElectionRow, election: Election) -> None:
    if row.definition and _has_results(row):
        election = with_former_ids(election, definition(row))
    if row.definition and definition(row).timezone != election.timezone and (db := object_session(row)):
        heed_timezone(db, row.id, election)
    row.name, row.date = election.name, election.date
    row.definition = to_json(dump(election, Election, exclude_defaults=True))
    note_change(row)


def definition(row: ElectionRow) -> Election:
    return _parse(row.definition)


def note_change(row: ElectionRow) -> None:
    """Call after any change to the election or its evidence."""
    row.updated_at = now()
    if row.refresh is not None:
        row.stale_since = row.stale_since or row.updated_at


def missing(id: str) -> Refusal:
    return not_found("election", id, "Check the id, or create it with PUT /v1/elections/{id}.")


def _has_results(row: ElectionRow) -> bool:
    results = exists().where(TableRow.election_id == row.id, TableRow.name == "results")
    return bool((db := object_session(row)) and db.scalar(select(results)))


@lru_cache(maxsize=16)
def _parse(definition: bytes) -> Election:
    return validate(Election, orjson.loads(definition))
