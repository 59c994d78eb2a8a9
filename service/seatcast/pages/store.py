"""All that pages and charts read from the database."""

from collections.abc import Sequence
from functools import cache, partial
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.features.assets import store as assets
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts import store as forecasts
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import published_before, read_snapshot
from seatcast.features.maps import store as maps
from seatcast.features.publishing.presentation import Presentation
from seatcast.pages.document import Document
from seatcast.pages.look import House
from seatcast.pages.returns import read_returns
from seatcast.pages.sides import headline_of
from seatcast.pages.subject import Subject
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import adapter, validate

MOST_SEARCHED, MOST_POINTS = 10_000, 120
INDEX_LENGTH = 50
Listed = tuple[ElectionRow, ForecastRow | None]
"""An election, and its latest forecast."""


def load_subject(
    db: Session,
    forecast: ForecastRow,
    house: House,
    earlier: Sequence[str] = (),
    chosen: Sequence[str] = (),
    district: str | None = None,
) -> Subject:
    """`earlier` are the ids from `past`."""
    rows = {row.id: row for row in db.scalars(select(ForecastRow).where(ForecastRow.id.in_(earlier)))}
    document, mapped = _document(db, forecast), house.asset(maps.ASSET) and house.election
    return Subject(
        document=document,
        election=read_snapshot(db, forecast).election.canonical,
        draws=lambda: forecasts.drawn_seats(db, forecast),
        history=[*(rows[id] for id in earlier if id in rows), forecast],
        returns=read_returns(db, forecast) if document.count else {},
        map=cache(lambda: maps.load(db, mapped) if mapped else None),
        polls=lambda: read_snapshot(db, forecast).screened.polls,
        group_in=partial(_group_in, db),
        chosen=chosen,
        district=district,
    )


def house_of(db: Session, election_id: str | None, private: bool) -> House:
    """The plain one where the caller may not see the election."""
    row = db.get(ElectionRow, election_id) if election_id and "\0" not in election_id else None
    if row is None or not (private or row.public):
        return House()
    latest = forecasts.latest_or_none(db, row.id, private)
    settings = validate(Presentation, row.presentation or {})
    return House(row.id, settings, tuple(assets.digests(db, row.id).items()), latest.id if latest else None)


def house_of_forecast(db: Session, id: str, private: bool) -> House:
    """For the page that says that it is gone."""
    row = db.get(ForecastRow, id) if "\0" not in id else None
    return house_of(db, row.election_id if row else None, private)


def past(db: Session, id: str, private: bool) -> tuple[ForecastRow | None, tuple[str, ...]]:
    """The forecast before this one, and those that its history shows, the oldest first.

    Once results come in, or while all are of one day, these are the day's. Otherwise they are each day's last.
    """
    forecast = forecasts.find(db, id, private)
    before = published_before(forecast, private)
    found = db.execute(
        before.with_only_columns(ForecastRow.id, ForecastRow.as_of).limit(MOST_SEARCHED)
    ).all()[::-1]
    today = [id for id, day in found if day == forecast.as_of]
    daily = list({day: id for id, day in found if day != forecast.as_of}.values())
    ids = today if not daily or (today and _document(db, forecast).count) else daily
    return db.scalar(before.limit(1)), tuple(ids[:: -(-len(ids) // MOST_POINTS) or 1])


def list_elections(db: Session, private: bool, page: int) -> tuple[list[Listed], bool]:
    """The latest date first, and whether there are more."""
    query = select(ElectionRow).order_by(ElectionRow.date.desc().nulls_last(), ElectionRow.id)
    query = query if private else query.where(ElectionRow.public)
    rows = db.scalars(query.offset((page - 1) * INDEX_LENGTH).limit(INDEX_LENGTH + 1)).all()
    listed = [(row, forecasts.latest_or_none(db, row.id, private)) for row in rows[:INDEX_LENGTH]]
    return listed, len(rows) > INDEX_LENGTH


@cached(LRUCache(MOST_SEARCHED), key=lambda db, forecast, members: (forecast.id, members), lock=Lock())
def _group_in(db: Session, forecast: ForecastRow, members: tuple[str, ...]) -> dict[str, Any] | None:
    try:
        return headline_of(members, forecasts.drawn_seats(db, forecast))
    except Refusal:
        return None


@cached(LRUCache(4), key=lambda db, forecast: forecast.id, lock=Lock())
def _document(db: Session, forecast: ForecastRow) -> Document:
    return adapter(Document).validate_json(forecasts.document(db, forecast))
