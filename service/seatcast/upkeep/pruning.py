"""Freeing the space that old draws take."""

import datetime

from sqlalchemy import select, update

from seatcast.database import Storage, now
from seatcast.elections.rows import ElectionRow
from seatcast.forecasts import store as forecasts
from seatcast.forecasts.rows import ForecastRow
from seatcast.jobs.rows import ResultRow


def prune_draws(storage: Storage, age: datetime.timedelta) -> int:
    """Drop the draws of forecasts older than `age`, but for each election's latest. Their documents stay."""
    with storage.transaction() as db:
        # During an embargo the public's latest is an older one.
        latest = [
            forecasts.latest_or_none(db, election.id, private)
            for election in db.scalars(select(ElectionRow)).all()
            for private in {True, not election.public}
        ]
        old = select(ForecastRow.id).where(ForecastRow.requested_at < now() - age)
        old = old.where(ForecastRow.id.not_in([forecast.id for forecast in latest if forecast]))
        pruning = (
            update(ResultRow).where(ResultRow.id.in_(old), ResultRow.data.is_not(None)).values(data=None)
        )
        return len(db.scalars(pruning.returning(ResultRow.id)).all())
