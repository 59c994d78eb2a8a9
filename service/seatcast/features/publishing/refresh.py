"""An election that forecasts itself again when evidence arrives."""

import datetime
import logging
from dataclasses import dataclass, fields
from typing import Annotated, Any

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Limits, Name
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.evidence import embargo_ends
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.estimates import store as estimates
from seatcast.features.forecasts.compute import chosen
from seatcast.features.forecasts.formats import FORMAT, upgrade
from seatcast.features.forecasts.request import ForecastRequest, Method
from seatcast.features.forecasts.work import draft_forecast
from seatcast.features.joint_forecasts.work import MOST_ELECTIONS, JointRequest, draft_joint, order_joint
from seatcast.features.polls import store as polls
from seatcast.platform.database import UNAVAILABLE, Storage, new_id, now
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.logs import event, log
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import dump, validate

# On election night evidence never pauses, so a refresh waits for no more than this many quiet periods.
MOST_QUIET_PERIODS = 5


@dataclass(frozen=True, kw_only=True)
class Refresh(Method):
    quiet_seconds: Annotated[float, Limits(ge=0, le=3600)] = 2
    """How long no evidence must arrive before the forecast is made, so that a burst gives one."""
    keep_draws: bool = False
    """Whether every forecast of an election night keeps all its draws, which takes ten times the space."""
    together_with: Annotated[tuple[Name, ...], Limits(max_length=MOST_ELECTIONS - 1)] = ()
    """Other elections. Evidence in this one then makes a joint forecast of all."""

    def __post_init__(self) -> None:
        if self.model and self.model.is_what_if:
            raise InvalidInput("model", "This model ignores evidence. Use one that reads it.")


def stored_form(refresh: Refresh, election: Election) -> dict[str, Any]:
    """Without its defaults, so that it gains from better ones."""
    stages = dict(zip(("model", "geography"), map(chosen, refresh.stages(election)), strict=True))
    return (
        dump(refresh, exclude_defaults=True)
        | stages
        | {"quiet_seconds": refresh.quiet_seconds, "format": FORMAT}
    )


def settings_of(row: ElectionRow) -> Refresh | None:
    if row.refresh is None:
        return None
    options = dict(row.refresh)
    format = options.pop("format")
    return validate(Refresh, upgrade(options, format))


def await_embargoes(db: Session, row: ElectionRow) -> None:
    held = (polls.under_embargo(db, row), estimates.load(db, row.id)) if row.refresh else ()
    ends = [end for kind in held for end in embargo_ends(elections.definition(row), list(kind.values()))]
    row.embargo_ends = min(ends, default=None)


def count_failing(db: Session) -> int:
    """The elections whose last refresh could not start, or failed."""
    failed = exists().where(JobRow.id == ElectionRow.refresh_job, JobRow.status == "failed")
    failing = (ElectionRow.refresh.is_not(None), ElectionRow.refresh_error.is_not(None) | failed)
    return db.scalar(select(func.count()).select_from(ElectionRow).where(*failing)) or 0


def refresh_stale(storage: Storage, queue: Queue, most_waiting: int) -> None:
    with storage.transaction() as db:
        stale = select(ElectionRow).where(
            ElectionRow.stale_since.is_not(None) | (ElectionRow.embargo_ends <= now())
        )
        due = [row.id for row in db.scalars(stale) if _is_due(db, row)]
    for id in due:
        try:
            with storage.transaction() as db:
                _lock_partners(db, id)
                # Under the lock, only one worker still finds it due.
                if _is_due(db, row := elections.lock(db, id)):
                    _refresh(db, row, queue, most_waiting)
        except Refusal as refusal:
            event("A refresh is put off", logging.WARNING, election=id, cause=refusal.detail)
        except UNAVAILABLE:
            raise
        except Exception:
            # One election's fault must not stop the others' refreshes.
            log.exception("A refresh failed", extra={"fields": {"election": id}})
            with storage.transaction() as db:
                fault = "The refresh failed through a fault in the service. The worker's log has the cause."
                values = {"stale_since": None, "embargo_ends": None, "refresh_error": fault}
                db.execute(update(ElectionRow).filter_by(id=id).values(values))


def _lock_partners(db: Session, id: str) -> None:
    """In the order that a joint forecast takes them, so that two refreshes cannot wait for each other."""
    refresh = db.scalar(select(ElectionRow.refresh).filter_by(id=id)) or {}
    if partners := refresh.get("together_with"):
        for one in sorted(db.scalars(select(ElectionRow.id).where(ElectionRow.id.in_([id, *partners])))):
            elections.lock(db, one)


def _is_due(db: Session, row: ElectionRow) -> bool:
    if row.refresh is None:
        return False
    quiet = datetime.timedelta(seconds=row.refresh["quiet_seconds"])
    settled = row.stale_since and min(row.updated_at + quiet, row.stale_since + MOST_QUIET_PERIODS * quiet)
    if not any(moment and moment <= now() for moment in (settled, row.embargo_ends)):
        return False
    # Refreshes must not pile up behind one that has yet to start.
    return _last_status(db, row) != "queued"


def _refresh(db: Session, row: ElectionRow, queue: Queue, most_waiting: int) -> None:
    row.stale_since = row.refresh_error = None
    await_embargoes(db, row)
    try:
        refresh = settings_of(row)
        assert refresh is not None
        method = {option.name: getattr(refresh, option.name) for option in fields(Method)}
        if partners := tuple(id for id in refresh.together_with if id != row.id):
            if missing := [id for id in partners if db.get(ElectionRow, id) is None]:
                raise InvalidInput("together_with", f"There is no election {missing[0]!r}.")
            drafts = draft_joint(db, JointRequest(elections=(row.id, *partners), rehearsal=False, **method))
        else:
            drafts = [draft_forecast(db, ForecastRequest(election=row.id, rehearsal=False, **method))]
    except InvalidInput as error:
        row.refresh_job, row.refresh_error = None, str(error)
        event("A refresh cannot start", logging.ERROR, election=row.id, field=error.field)
        return
    if (digest := "".join(draft.digest() for draft in drafts)) != row.refresh_inputs or _last_status(
        db, row
    ) not in (
        "running",
        "succeeded",
    ):
        passing = not refresh.keep_draws
        order = order_joint(db, drafts, passing) if partners else drafts[0].order(db, passing)
        row.refresh_job, row.refresh_inputs = (
            jobs.enqueue(db, queue, new_id(), order, most_waiting).id,
            digest,
        )


def _last_status(db: Session, row: ElectionRow) -> str | None:
    return db.scalar(select(JobRow.status).filter_by(id=row.refresh_job))
