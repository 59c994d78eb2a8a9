"""Reading stored forecasts, as far as the caller may see them."""

from threading import Lock
from typing import Any

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session

from seatcast.database import now
from seatcast.elections import store as elections
from seatcast.elections.rows import ElectionRow
from seatcast.engine.outcomes.draws import Draws
from seatcast.forecasts import packing
from seatcast.forecasts.rows import ForecastRow
from seatcast.jobs.rows import JobRow, ResultRow
from seatcast.problems import Refusal, not_found
from seatcast.web.access import key_required


def visible(private: bool) -> Select[Any]:
    """Without a key: the published forecasts of public elections, once their polls' embargoes have ended."""
    if private:
        return select(ForecastRow)
    released = or_(ForecastRow.embargoed_until.is_(None), ForecastRow.embargoed_until <= now().date())
    return select(ForecastRow).join(ElectionRow).where(ElectionRow.public, ForecastRow.published, released)


def find(db: Session, id: str, private: bool) -> ForecastRow:
    """`private` is `Caller.reads_private`. Every route that shows a forecast asks this first."""
    # An id can come from a query, and Postgres refuses text that holds a NUL.
    if "\0" not in id and (row := db.scalar(visible(private).where(ForecastRow.id == id))):
        return row
    raise (
        not_found("forecast", id, "Check the id, and that its job has succeeded.")
        if private
        else key_required()
    )


def history(db: Session, election_id: str, private: bool) -> Select[Any]:
    """An election's forecasts, the newest first."""
    election = db.get(ElectionRow, election_id)
    if election is None or not (private or election.public):
        raise elections.missing(election_id) if private else key_required()
    newest_first = (ForecastRow.requested_at.desc(), ForecastRow.id)
    return visible(private).where(ForecastRow.election_id == election_id).order_by(*newest_first)


def latest(db: Session, election_id: str, private: bool) -> ForecastRow:
    if row := latest_or_none(db, election_id, private):
        return row
    raise Refusal(
        404, f"Election {election_id!r} has no published forecast. Ask for one with POST /v1/forecasts."
    )


def latest_or_none(db: Session, election_id: str, private: bool) -> ForecastRow | None:
    published = history(db, election_id, private).where(ForecastRow.published)
    filled_in = published.order_by(None).order_by(ForecastRow.as_of.desc(), ForecastRow.requested_at.desc())
    return db.scalar(published.where(~ForecastRow.backdated).limit(1)) or db.scalar(filled_in.limit(1))


# A forecast never changes, so these caches need no invalidation.
@cached(LRUCache(32), key=lambda db, forecast: forecast.id, lock=Lock())
def document(db: Session, forecast: ForecastRow) -> bytes:
    return db.get_one(ResultRow, forecast.id).document


def inputs(db: Session, forecast: ForecastRow) -> Any:
    """The snapshot that it was made from, as parsed JSON."""
    return orjson.loads(db.get_one(JobRow, forecast.id).request)["snapshot"]


def draws(db: Session, forecast: ForecastRow) -> Draws:
    if not db.scalar(select(ResultRow.data.is_not(None)).filter_by(id=forecast.id)):
        raise Refusal(410, "This forecast's draws were pruned. Its `inputs` will make it again.")
    return _unpacked(db, forecast.id)


@cached(LRUCache(4), key=lambda db, id: id, lock=Lock())
def _unpacked(db: Session, id: str) -> Draws:
    return packing.unpack(db.execute(select(ResultRow.data).filter_by(id=id)).scalar_one() or b"")
