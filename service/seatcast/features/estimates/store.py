"""Each estimate is a table of one cell, so that it has a table's versions, log, undo and rehearsal copy."""

from threading import Lock

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.features.tables.rows import TableRow
from seatcast.platform import parquet
from seatcast.platform.validation import dump, to_json, validate

PREFIX = "estimates/"


def load(db: Session, election_id: str) -> dict[str, OutsideEstimate]:
    """By name, in the order of the names."""
    found = select(TableRow).filter_by(election_id=election_id, current=True)
    rows = db.scalars(found.where(TableRow.name.startswith(PREFIX)))
    return {row.name.removeprefix(PREFIX): read(row) for row in sorted(rows, key=lambda row: row.name)}


def encode(estimate: OutsideEstimate) -> bytes:
    import pandas as pd

    return parquet.encode(pd.DataFrame({"json": [to_json(dump(estimate, exclude_defaults=True))]}))


@cached(
    LRUCache(20_000, lambda estimate: 1 + len(estimate.percent or ())), key=lambda row: row.id, lock=Lock()
)
def read(row: TableRow) -> OutsideEstimate:
    return validate(OutsideEstimate, orjson.loads(parquet.decode(row.parquet)["json"].iloc[0]))
