"""What the routes that show a stored forecast have in common: feeds, questions, charts and pages."""

from threading import Lock
from typing import Annotated, Any

import orjson
from cachetools import LRUCache, cached
from fastapi import Depends
from sqlalchemy import Select
from sqlalchemy.orm import Session

from seatcast.features.forecasts import snapshots, store
from seatcast.features.forecasts.request import Snapshot
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.platform.web.readers import Reader

Document = dict[str, Any]


async def _find(id: str, reader: Reader) -> ForecastRow:
    return await reader.recent.get(store.find, id, reader.private)


Shown = Annotated[ForecastRow, Depends(_find)]
"""It is shared between requests, so leave it unchanged."""


@cached(LRUCache(4), key=lambda db, forecast: forecast.id, lock=Lock())
def read_document(db: Session, forecast: ForecastRow) -> Document:
    """It is shared between requests, so leave it unchanged."""
    return orjson.loads(store.document(db, forecast))


def read_snapshot(db: Session, forecast: ForecastRow) -> Snapshot:
    return snapshots.read(db, forecast.snapshot_id)


def published_before(forecast: ForecastRow, private: bool) -> Select[Any]:
    """The election's published forecasts that stand before this one, the nearest first."""
    same_day = (ForecastRow.as_of == forecast.as_of) & (ForecastRow.requested_at < forecast.requested_at)
    return (
        store.visible(private)
        .where(ForecastRow.election_id.is_not(None), ForecastRow.election_id == forecast.election_id)
        .where(ForecastRow.published, (ForecastRow.as_of < forecast.as_of) | same_day)
        .order_by(ForecastRow.as_of.desc(), ForecastRow.requested_at.desc())
    )
