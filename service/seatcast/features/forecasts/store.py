"""Reading stored forecasts, as far as the caller may see them."""

from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import Select, delete, or_, select
from sqlalchemy.orm import Session

from seatcast.engine.outcomes.draws import Draws
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts import packing, snapshots
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.platform.database import now
from seatcast.platform.jobs.rows import JobRow, ResultRow
from seatcast.platform.problems import Refusal, not_found
from seatcast.platform.web.access import key_required
from seatcast.platform.web.links import link

CACHED_BYTES = 2**26


def visible(private: bool) -> Select[Any]:
    """Without a key: the published forecasts of public elections, once their polls' embargoes have ended."""
    if private:
        return select(ForecastRow)
    released = or_(ForecastRow.public_from.is_(None), ForecastRow.public_from <= now())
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


def document(db: Session, forecast: ForecastRow) -> bytes:
    return db.get_one(ResultRow, forecast.id).document


def draws(db: Session, forecast: ForecastRow) -> Draws:
    if forecast.draws_kept == "seats" or not (found := drawn_seats(db, forecast)).whole:
        raise _pruned(forecast)
    return found


# A forecast never changes, so this cache needs no invalidation.
@cached(LRUCache(CACHED_BYTES, lambda draws: draws.nbytes), lambda db, forecast: forecast.id, Lock())
def drawn_seats(db: Session, forecast: ForecastRow) -> Draws:
    """Draws of which only the seats are sure to be there."""
    # Format 1 kept nothing of pruned draws.
    if (packed := db.execute(select(ResultRow.data).filter_by(id=forecast.id)).scalar_one()) is None:
        raise _pruned(forecast)
    return packing.unpack(packed)


def delete_forecast(db: Session, forecast: ForecastRow) -> None:
    db.execute(delete(JobRow).filter_by(id=forecast.id))
    snapshots.release(db, forecast.snapshot_id)


def _pruned(forecast: ForecastRow) -> Refusal:
    rerun = link(f"/v1/forecasts/{forecast.id}/reruns")
    return Refusal(410, f"This forecast's draws were pruned. POST {rerun} makes them again.")
