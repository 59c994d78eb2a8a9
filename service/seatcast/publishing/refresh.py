"""An election that forecasts itself again when evidence arrives."""

import datetime
import logging
from dataclasses import dataclass
from typing import Annotated

from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.database import Storage, new_id, now
from seatcast.elections import store as elections
from seatcast.elections.rows import ElectionRow
from seatcast.engine.errors import InvalidInput
from seatcast.engine.options import Limits
from seatcast.forecasts.request import ForecastRequest, Method
from seatcast.forecasts.work import FORECAST, order_forecast
from seatcast.jobs import store as jobs
from seatcast.jobs.queue import Queue
from seatcast.jobs.rows import JobRow
from seatcast.logs import event
from seatcast.problems import Refusal
from seatcast.validation import validate

# On election night evidence never pauses, so a refresh waits for no more than this many quiet periods.
MOST_QUIET_PERIODS = 5


@dataclass(frozen=True, kw_only=True)
class Refresh(Method):
    quiet_seconds: Annotated[float, Limits(ge=0, le=3600)] = 2
    """How long no evidence must arrive before the forecast is made, so that a burst gives one."""

    def __post_init__(self) -> None:
        if self.model.is_what_if:
            raise InvalidInput("model", "This model ignores evidence. Use one that reads it.")


def refresh_stale(storage: Storage, queue: Queue, most_waiting: int) -> None:
    with storage.transaction() as db:
        stale = db.scalars(select(ElectionRow).where(ElectionRow.stale_since.is_not(None)))
        due = [row.id for row in stale if _is_due(db, row)]
    for id in due:
        try:
            with storage.transaction() as db:
                # Under the lock, only one worker still finds it due.
                if _is_due(db, row := elections.lock(db, id)):
                    _refresh(db, row, queue, most_waiting)
        except Refusal as refusal:
            event("A refresh is put off", logging.WARNING, election=id, cause=refusal.detail)


def _is_due(db: Session, row: ElectionRow) -> bool:
    if row.stale_since is None or row.refresh is None:
        return False
    quiet = datetime.timedelta(seconds=row.refresh["quiet_seconds"])
    if now() < min(row.updated_at + quiet, row.stale_since + MOST_QUIET_PERIODS * quiet):
        return False
    # Refreshes must not pile up behind one that has yet to start.
    return (
        db.scalar(select(JobRow.id).filter_by(id=row.refresh_job, kind=FORECAST.name, status="queued"))
        is None
    )


def _refresh(db: Session, row: ElectionRow, queue: Queue, most_waiting: int) -> None:
    method = {name: value for name, value in (row.refresh or {}).items() if name != "quiet_seconds"}
    row.stale_since = row.refresh_job = row.refresh_error = None
    try:
        order = order_forecast(db, validate(ForecastRequest, {**method, "election": row.id}))
    except InvalidInput as error:
        row.refresh_error = str(error)
    else:
        row.refresh_job = jobs.enqueue(db, queue, new_id(), order, most_waiting).id
