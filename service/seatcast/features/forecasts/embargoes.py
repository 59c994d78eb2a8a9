"""Taking forecasts out of public view when a poll that they used is put under embargo afterwards."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll, identity
from seatcast.engine.resolved.evidence import embargo_ends
from seatcast.features.forecasts import snapshots
from seatcast.features.forecasts.rows import ForecastRow


def hold_back(db: Session, election: Election, polls: Iterable[Poll], *which: Any) -> None:
    """Extend the embargo of the forecasts that meet the conditions `which`, to that of any of these polls."""
    ends = {identity(poll): end for poll in polls for end in embargo_ends(election, [poll])}
    if not ends:
        return
    for id in db.scalars(select(ForecastRow.snapshot_id).where(*which).distinct()).all():
        if end := max(filter(None, map(ends.get, _polls_used(db, id))), default=None):
            sooner = or_(ForecastRow.public_from.is_(None), ForecastRow.public_from < end)
            held = update(ForecastRow).where(*which, ForecastRow.snapshot_id == id, sooner)
            db.execute(held.values(public_from=end, embargoed_until=election.day(end)))


def _polls_used(db: Session, snapshot_id: str) -> Iterable[tuple[object, ...]]:
    return map(identity, snapshots.read(db, snapshot_id).screened.polls)
