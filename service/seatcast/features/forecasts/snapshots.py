"""Keeping the snapshots that forecasts were made from, each once."""

import hashlib
from threading import Lock
from typing import Any

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import delete, exists, update
from sqlalchemy.orm import Session

from seatcast.features.forecasts.formats import upgrade
from seatcast.features.forecasts.request import Snapshot
from seatcast.features.forecasts.rows import ForecastRow, SnapshotRow
from seatcast.platform.database import insert_new
from seatcast.platform.validation import to_json, validate


def keep(db: Session, snapshot: Any, format: int) -> str:
    content = to_json(snapshot)
    id = hashlib.sha256(b"%d %s" % (format, content)).hexdigest()
    if not _lock(db, id):
        insert_new(db, SnapshotRow, id=id, format=format, content=content)
    return id


def release(db: Session, id: str) -> None:
    """Delete a snapshot that no forecast needs any longer."""
    _lock(db, id)
    db.execute(delete(SnapshotRow).filter_by(id=id).where(~exists().where(ForecastRow.snapshot_id == id)))


def as_request(db: Session, id: str) -> Any:
    """In today's format, as parsed JSON."""
    row = db.get_one(SnapshotRow, id)
    return upgrade(orjson.loads(row.content), row.format)


@cached(LRUCache(8), key=lambda db, id: id, lock=Lock())
def read(db: Session, id: str) -> Snapshot:
    return validate(Snapshot, as_request(db, id))


def _lock(db: Session, id: str) -> bool:
    touch = update(SnapshotRow).filter_by(id=id).values(format=SnapshotRow.format)
    return db.scalar(touch.returning(SnapshotRow.id)) is not None
