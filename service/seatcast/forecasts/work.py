"""Ordering a forecast, and filing it when it is made."""

import orjson
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from seatcast.elections import store as elections
from seatcast.engine.forecast import is_long
from seatcast.forecasts.compute import Listing, compute
from seatcast.forecasts.request import ForecastRequest, take_snapshot
from seatcast.forecasts.rows import ForecastRow
from seatcast.jobs.kinds import JobKind, Outcome
from seatcast.jobs.rows import JobRow
from seatcast.jobs.store import Order
from seatcast.polls import store as polls
from seatcast.tables import parquet
from seatcast.tables import store as tables
from seatcast.validation import dump


def order_forecast(db: Session, request: ForecastRequest) -> Order:
    row, versions, evidence = None, {}, request.polls or ()
    if isinstance(request.election, str):
        row = elections.lock(db, request.election)
        election, versions = elections.definition(row), tables.snapshot(db, row, request.table_names)
        if request.polls is None and request.model.uses_polls:
            evidence = polls.load(db, row.id)
    else:
        election = request.election
    if fit_id := getattr(request.geography, "fit_id", None):
        versions["fit"] = tables.of_result(db, "fit", fit_id, "geography.fit")
    uploaded = parquet.decode_all(tables.load(db, versions))
    snapshot = take_snapshot(request, election, evidence, uploaded)
    snapshot.check(uploaded)
    job = {
        "snapshot": dump(snapshot),
        "election_id": row and row.id,
        "what_if": row is None or request.polls is not None or request.model.is_what_if,
        "dated": request.as_of is not None,
    }
    long = is_long(election, request.model, request.geography, request.draws)
    return Order(FORECAST, job, row.id if row else None, versions, long)


def _file(db: Session, job: JobRow, outcome: Outcome) -> None:
    listing: Listing = outcome.notes
    request = orjson.loads(job.request)
    later = exists().where(
        ForecastRow.election_id == job.election_id, ForecastRow.published, ForecastRow.as_of > listing.as_of
    )
    db.add(
        ForecastRow(
            id=job.id,
            election_id=job.election_id,
            requested_at=job.created_at,
            what_if=request["what_if"],
            published=request["snapshot"]["publish"] and not request["what_if"],
            backdated=request["dated"] and bool(db.scalar(select(later))),
            **vars(listing),
        )
    )


FORECAST = JobKind("forecast", "/v1/forecasts", compute, _file)
