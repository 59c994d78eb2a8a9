"""Taking forecasts out of public view when a poll or estimate that they used is put under embargo afterwards.

A forecast holds its polls as they were then: since, a figure may have been corrected or a party renamed. So a poll
is known by its survey and by most of its figures.
"""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.polls import Poll
from seatcast.engine.resolved.evidence import by_the_day, embargo_ends
from seatcast.features.estimates import store as estimates
from seatcast.features.forecasts import snapshots
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.polls.rows import PollRow
from seatcast.platform.validation import validate

Key = tuple[object, ...]


def hold_back(db: Session, election: Election, polls: Iterable[Poll], *which: Any) -> None:
    """Extend the embargo of the forecasts that meet the conditions `which`, to that of any of these polls."""
    held: dict[Key, list[tuple[Poll, datetime.datetime]]] = defaultdict(list)
    for poll in polls:
        for end in embargo_ends(election, [poll]):
            held[_survey(poll)].append((poll, end))
    if not held:
        return
    released = cache(lambda election_id: _released(db, election_id, election))
    made_from = select(ForecastRow.election_id, ForecastRow.snapshot_id).where(*which).distinct()
    for election_id, id in db.execute(made_from).all():
        ends = [
            end
            for used in snapshots.read(db, id).screened.polls
            for poll, end in held.get(_survey(used), ())
            if _shares_most_figures(used, poll) and _version(used) not in released(election_id)
        ]
        if ends:
            _put_off(db, election, max(ends), *which, ForecastRow.snapshot_id == id)


def hold_back_estimates(
    db: Session, election: Election, given: Iterable[OutsideEstimate], *which: Any
) -> None:
    """The same for outside estimates, which are known by their figures."""
    held = {_figures(one): end for one in given for end in embargo_ends(election, [one])}
    for id in db.scalars(select(ForecastRow.snapshot_id).where(*which).distinct()).all() if held else ():
        used = map(_figures, snapshots.read(db, id).screened_estimates[0])
        if ends := [held[figures] for figures in used if figures in held]:
            _put_off(db, election, max(ends), *which, ForecastRow.snapshot_id == id)


def _put_off(db: Session, election: Election, end: datetime.datetime, *which: Any) -> None:
    sooner = or_(ForecastRow.public_from.is_(None), ForecastRow.public_from < end)
    db.execute(
        update(ForecastRow).where(*which, sooner).values(public_from=end, embargoed_until=election.day(end))
    )


def heed_timezone(db: Session, election_id: str, election: Election) -> None:
    """A poll that was out in the election's former zone may not be in this one."""
    own = ForecastRow.election_id == election_id
    hold_back(db, election, _stored(db, election_id), own)
    hold_back_estimates(db, election, estimates.load(db, election_id).values(), own)


def _stored(db: Session, election_id: str) -> list[Poll]:
    return validate(list[Poll], db.scalars(select(PollRow.body).filter_by(election_id=election_id)).all())


def _released(db: Session, election_id: str, election: Election) -> set[Key]:
    """The stored polls that are out. They stay so, however like one under embargo they are."""
    out = (poll for poll in _stored(db, election_id) if not embargo_ends(election, [poll]))
    return {_version(by_the_day(election, poll)) for poll in out}


def _survey(poll: Poll) -> Key:
    return fold(poll.pollster or ""), poll.start_date, poll.end_date, poll.sample_size, poll.area, poll.kind


def _version(poll: Poll) -> Key:
    return *_survey(poll), poll.end_date or poll.published_on, *sorted(poll.figures.values())


def _shares_most_figures(used: Poll, poll: Poll) -> bool:
    shared = Counter(used.figures.values()) & Counter(poll.figures.values())
    return 2 * shared.total() >= len(used.figures)


def _figures(estimate: OutsideEstimate) -> Key:
    rows = (estimate.percent or {"": estimate.points or estimate.seats or {}}).values()
    return estimate.kind, estimate.areas, *sorted(figure for row in rows for figure in row.values())
