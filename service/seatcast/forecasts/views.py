"""What the routes that show a stored forecast have in common: feeds, questions, charts and pages."""

from collections.abc import Callable
from threading import Lock
from typing import Annotated, Any

import orjson
from cachetools import LRUCache, cached
from fastapi import Depends, Request, Response
from sqlalchemy import Select
from sqlalchemy.orm import Session

from seatcast import __version__
from seatcast.forecasts import store
from seatcast.forecasts.request import Snapshot
from seatcast.forecasts.rows import ForecastRow
from seatcast.validation import validate
from seatcast.web.responses import cached_response, etag_of
from seatcast.web.routing import CurrentCaller, Database

# A forecast never changes, but it can be withdrawn.
MAX_AGE = 60
Document = dict[str, Any]


def _find(id: str, db: Database, caller: CurrentCaller) -> ForecastRow:
    return store.find(db, id, caller.reads_private)


Shown = Annotated[ForecastRow, Depends(_find)]


@cached(LRUCache(8), key=lambda db, forecast: forecast.id, lock=Lock())
def read_document(db: Session, forecast: ForecastRow) -> Document:
    """It is shared between requests, so leave it unchanged."""
    return orjson.loads(store.document(db, forecast))


@cached(LRUCache(8), key=lambda db, forecast: forecast.id, lock=Lock())
def read_snapshot(db: Session, forecast: ForecastRow) -> Snapshot:
    return validate(Snapshot, store.inputs(db, forecast))


def published_before(forecast: ForecastRow, private: bool) -> Select[Any]:
    """The election's published forecasts that stand before this one, the nearest first."""
    same_day = (ForecastRow.as_of == forecast.as_of) & (ForecastRow.requested_at < forecast.requested_at)
    return (
        store.visible(private)
        .where(ForecastRow.election_id.is_not(None), ForecastRow.election_id == forecast.election_id)
        .where(ForecastRow.published, (ForecastRow.as_of < forecast.as_of) | same_day)
        .order_by(ForecastRow.as_of.desc(), ForecastRow.requested_at.desc())
    )


def view_response(
    request: Request,
    forecast: ForecastRow,
    media_type: str,
    content: Callable[[], bytes],
    *others: str,
    **headers: str,
) -> Response:
    """For content that depends only on the URL, the media type, the forecast and the `others` with these ids."""
    etag = etag_of(
        f"{__version__} {forecast.id} {others} {media_type} {request.url.path}?{request.url.query}".encode()
    )
    return cached_response(request, etag, content, media_type, MAX_AGE, **headers)
