"""Reading and writing an election's tables. Writers hold the election's lock."""

from collections.abc import Iterable, Mapping

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from seatcast.engine.errors import InvalidInput
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.tables.rows import TableRow
from seatcast.platform.database import new_id
from seatcast.platform.jobs.rows import JobRow


def current(db: Session, election_id: str, name: str) -> TableRow | None:
    return db.scalar(select(TableRow).filter_by(election_id=election_id, name=name, current=True))


def replace(db: Session, election: ElectionRow, name: str, parquet: bytes, rows: int) -> TableRow:
    if previous := current(db, election.id, name):
        previous.current = False
        if not previous.used:
            db.delete(previous)
    db.add(
        row := TableRow(
            id=new_id(), election_id=election.id, name=name, current=True, rows=rows, parquet=parquet
        )
    )
    elections.note_change(election)
    return row


def remove(db: Session, election: ElectionRow, name: str) -> None:
    """Every version goes, so that a deleted survey is really gone."""
    db.execute(delete(TableRow).filter_by(election_id=election.id, name=name))
    elections.note_change(election)


def versions(db: Session, election: ElectionRow, names: Iterable[str]) -> dict[str, str]:
    """The current version of each named table that exists."""
    return {name: row.id for name in names if (row := current(db, election.id, name))}


def keep(db: Session, versions: Mapping[str, str]) -> None:
    """From now on, for a job."""
    db.execute(update(TableRow).where(TableRow.id.in_(versions.values()), ~TableRow.used).values(used=True))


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
        values = {"election_id": job.election_id, "name": name, "rows": rows, "parquet": parquet}
        db.add(TableRow(id=job.id, current=False, used=True, **values))


def of_result(db: Session, name: str, id: str, field: str) -> str:
    if db.scalar(select(TableRow.id).filter_by(id=id, name=name)) is None:
        raise InvalidInput(field, f"There is no {name} {id!r}. Check the id, and that its job has succeeded.")
    return id
