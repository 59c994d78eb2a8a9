"""Reading and writing an election's tables. Writers hold the election's lock."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from seatcast.engine.errors import InvalidInput, count_rows, unknown
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.log import store as log
from seatcast.features.tables.rows import TableRow
from seatcast.platform.database import new_id
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.problems import Refusal

KEPT_FOR_UNDO = 5


def current(db: Session, election_id: str, name: str) -> TableRow | None:
    return db.scalar(select(TableRow).filter_by(election_id=election_id, name=name, current=True))


def replace(
    db: Session, election: ElectionRow, name: str, parquet: bytes, rows: int, id: str | None = None
) -> TableRow:
    retire(db, election, name)
    values = {"election_id": election.id, "name": name, "rows": rows, "parquet": parquet}
    db.add(row := TableRow(id=id or new_id(), current=True, **values))
    return row


def retire(db: Session, election: ElectionRow, name: str) -> None:
    """Leave the election without this table. The log has its own record of results."""
    if previous := current(db, election.id, name):
        previous.current = False
    unused = select(TableRow).filter_by(election_id=election.id, name=name, used=False)
    spare = unused.order_by(TableRow.created_at.desc()).offset(0 if name == "results" else KEPT_FOR_UNDO)
    for row in db.scalars(spare).all():
        db.delete(row)
    elections.note_change(election)


def put(
    db: Session,
    election: ElectionRow,
    name: str,
    parquet: bytes,
    rows: int,
    id: str | None = None,
    private: bool = False,
) -> TableRow:
    """`replace`, with an entry in the log."""
    before = versions(db, election, [name])
    row = replace(db, election, name, parquet, rows, id)
    pieces = log.compare("private table" if private else "table", before, {name: row.id})
    log.record(
        db, election.id, f"{name.partition('/')[0]}.put", f"Stored {name}: {count_rows(rows)}.", pieces
    )
    return row


def remove(db: Session, election: ElectionRow, table: TableRow, private: bool) -> None:
    """With an entry in the log. The last version is kept for undoing, unless it is `private`."""
    pieces = [] if private else log.compare("table", {table.name: table.id}, {})
    summary = f"Deleted {table.name}{' for good' * private}."
    log.record(db, election.id, f"{table.name.partition('/')[0]}.delete", summary, pieces)
    if private:
        _erase_respondents(db, election, table.name)
    else:
        table.current = False
        erase(db, election, table.name, TableRow.id != table.id)


def erase(db: Session, election: ElectionRow, name: str, *which: Any) -> None:
    """Delete every version, even those that jobs were given."""
    db.execute(delete(TableRow).filter_by(election_id=election.id, name=name).where(*which))
    elections.note_change(election)


def states(db: Session, election: ElectionRow) -> dict[str, str]:
    found = select(TableRow.name, TableRow.id).filter_by(election_id=election.id, current=True)
    return dict(db.execute(found).tuples().all())


def restore(db: Session, election: ElectionRow, name: str, version: str | None, private: bool) -> None:
    if version is None and private:
        # Nothing would be left for a DELETE to find.
        _erase_respondents(db, election, name)
    if (row := db.get(TableRow, version) if version else None) is None and version:
        raise Refusal(409, f"That version of {name} is no longer kept. Upload it again.")
    if previous := current(db, election.id, name):
        previous.current = False
    if row:
        row.current = True


def _erase_respondents(db: Session, election: ElectionRow, name: str) -> None:
    for row in (election, *db.scalars(select(ElectionRow).filter_by(rehearsal_of=election.id))):
        erase(db, row, name)


def versions(db: Session, election: ElectionRow, names: Iterable[str]) -> dict[str, str]:
    """The current version of each named table that exists."""
    return {name: row.id for name in names if (row := current(db, election.id, name))}


def chosen(db: Session, versions: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    """Versions that a request asks for by id, of the tables that it can read."""
    for name, id in versions.items():
        if name not in names:
            raise unknown(f"tables.{name}", "table for this model and geography:", name, names)
        if db.scalar(select(TableRow.id).filter_by(id=id, name=name)) is None:
            raise InvalidInput(
                f"tables.{name}",
                f"There is no version {id!r} of it. It may have been deleted: upload it again.",
            )
    return dict(versions)


def keep(db: Session, versions: Mapping[str, str]) -> None:
    """From now on, for a job."""
    db.execute(update(TableRow).where(TableRow.id.in_(versions.values()), ~TableRow.used).values(used=True))


def keep_apart(
    db: Session, election_id: str, name: str, parquet: bytes, rows: int, id: str | None = None
) -> str:
    """Store a version that is for jobs alone, and give its id."""
    values = {"election_id": election_id, "name": name, "rows": rows, "parquet": parquet}
    db.add(row := TableRow(id=id or new_id(), current=False, used=True, **values))
    return row.id


def snapshot(db: Session, election: ElectionRow, names: Iterable[str]) -> dict[str, str]:
    keep(db, found := versions(db, election, names))
    return found


def load(db: Session, versions: Mapping[str, str]) -> dict[str, bytes]:
    tables = {}
    for name, id in versions.items():
        if (parquet := db.scalar(select(TableRow.parquet).filter_by(id=id))) is None:
            raise InvalidInput(
                name, "This table was deleted after the job was accepted. Upload it and ask again."
            )
        tables[name] = parquet
    return tables


def keep_with_result(db: Session, job: JobRow, name: str, parquet: bytes, rows: int) -> None:
    """Store a table that a job made, such as a fit's posterior, under the job's id."""
    if job.election_id is not None:
        keep_apart(db, job.election_id, name, parquet, rows, job.id)


def of_result(db: Session, name: str, id: str, field: str) -> str:
    if db.scalar(select(TableRow.id).filter_by(id=id, name=name)) is None:
        raise InvalidInput(field, f"There is no {name} {id!r}. Check the id, and that its job has succeeded.")
    return id
