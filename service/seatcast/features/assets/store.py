"""Reading and writing an election's assets. Writers hold the election's lock."""

import hashlib

from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.features.assets.rows import AssetRow
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.log import store as log
from seatcast.platform.problems import not_found
from seatcast.platform.web.access import key_required


def find(db: Session, election_id: str, name: str, private: bool = True) -> AssetRow:
    election = db.get(ElectionRow, election_id)
    if election is None or not (private or election.public):
        raise elections.missing(election_id) if private else key_required()
    if (row := db.get(AssetRow, (election_id, name))) is None:
        raise not_found(f"{name} of", election_id, "Upload one with PUT.")
    return row


def digests(db: Session, election_id: str) -> dict[str, str]:
    found = select(AssetRow.name, AssetRow.digest).filter_by(election_id=election_id).order_by(AssetRow.name)
    return {row.name: row.digest for row in db.execute(found)}


def put(db: Session, election: ElectionRow, name: str, media_type: str, content: bytes) -> AssetRow:
    digest = hashlib.sha256(content).hexdigest()[:16]
    if digests(db, election.id).get(name) != digest:
        log.record(db, election.id, f"{name}.put", f"Stored the {name}.")
    values = {"media_type": media_type, "digest": digest, "content": content}
    return db.merge(AssetRow(election_id=election.id, name=name, **values))


def remove(db: Session, election: ElectionRow, name: str) -> None:
    db.delete(find(db, election.id, name))
    log.record(db, election.id, f"{name}.delete", f"Deleted the {name}.")


def copy(db: Session, source: ElectionRow, target: ElectionRow) -> None:
    for row in db.scalars(select(AssetRow).filter_by(election_id=source.id)).all():
        values = {name: getattr(row, name) for name in ("name", "media_type", "digest", "content")}
        db.add(AssetRow(election_id=target.id, **values))
