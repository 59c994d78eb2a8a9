"""Freeing the space that old draws take. Their seats stay, so every chart and page is as it was."""

import datetime
from collections.abc import Iterable

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session, aliased

from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts import packing, store
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.platform.database import Storage, now
from seatcast.platform.jobs.rows import JobRow, ResultRow

# How long a replaced forecast keeps its draws: for a program to fetch them, or an editor to approve it.
GRACE = {True: datetime.timedelta(seconds=30), False: datetime.timedelta(minutes=10)}
MILESTONE = datetime.timedelta(minutes=15)


def prune_draws(storage: Storage, age: datetime.timedelta) -> int:
    """Prune the forecasts that are older than `age`, but for each election's latest."""
    with storage.transaction() as db:
        old = select(ForecastRow.id, ForecastRow.election_id).where(ForecastRow.requested_at < now() - age)
        ids = _but_the_latest(db, db.execute(old.where(ForecastRow.draws_kept != "seats")).all())
    return _prune(storage, ids)


def prune_passing(storage: Storage) -> None:
    newer = aliased(ForecastRow)
    with storage.transaction() as db:
        replaced: list[tuple[str, str | None]] = []
        for published, grace in GRACE.items():
            successor = exists().where(
                newer.election_id == ForecastRow.election_id,
                newer.requested_at > ForecastRow.requested_at,
                newer.requested_at < now() - grace,
            )
            passing = select(ForecastRow.id, ForecastRow.election_id).filter_by(draws_kept="for now")
            replaced += db.execute(passing.filter_by(published=published).where(successor)).all()
        ids = _but_the_latest(db, replaced)
    _prune(storage, ids)


def needs_milestone(db: Session, job: JobRow) -> bool:
    """Now and then a night's forecast is kept whole, so that the night can be questioned and scored later."""
    recent = (
        ForecastRow.election_id == job.election_id,
        ForecastRow.requested_at > job.created_at - MILESTONE,
    )
    return not db.scalar(select(exists().where(*recent, ForecastRow.draws_kept == "all")))


def _but_the_latest(db: Session, forecasts: Iterable[tuple[str, str | None]]) -> list[str]:
    election_of = dict(iter(forecasts))
    # During an embargo the public's latest is an older one.
    latest = {
        forecast.id
        for election in db.scalars(select(ElectionRow).where(ElectionRow.id.in_(set(election_of.values()))))
        for private in {True, not election.public}
        if (forecast := store.latest_or_none(db, election.id, private))
    }
    return [id for id in election_of if id not in latest]


def _prune(storage: Storage, ids: list[str]) -> int:
    for id in ids:
        with storage.transaction() as db:
            packed = db.scalar(select(ResultRow.data).filter_by(id=id))
        seats = packed and packing.pack(packing.unpack(packed).seats_alone(), level=12)
        with storage.transaction() as db:
            db.execute(update(ResultRow).filter_by(id=id).values(data=seats))
            db.execute(update(ForecastRow).filter_by(id=id).values(draws_kept="seats"))
    return len(ids)
