import datetime
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Body, Request, Response
from sqlalchemy.orm import Session

from seatcast.features import examples
from seatcast.features.elections import store as elections
from seatcast.features.forecasts import store
from seatcast.features.forecasts.document import Forecast
from seatcast.features.forecasts.request import ForecastInputs, ForecastRequest
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.work import draft_forecast, draft_rerun, inputs_of
from seatcast.features.log import store as log
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.jobs.waiting import Jobs, starts_job
from seatcast.platform.problems import Refusal
from seatcast.platform.web.access import ADMIN, PUBLIC, READ, WRITE
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Content
from seatcast.platform.web.responses import LATEST_MAX_AGE, MAX_AGE, Page, Paging, caching, json_response
from seatcast.platform.web.routing import CurrentCaller, Database, feature_router

router = feature_router("Forecasts")


@dataclass(frozen=True)
class ForecastEntry:
    id: str
    url: str
    as_of: datetime.date
    requested_at: datetime.datetime
    what_if: bool
    published: bool
    embargoed_until: datetime.date | None
    """The local day of `public_from`."""
    public_from: datetime.datetime | None
    """Readers with no key see it only from then, when the last of its polls is published."""
    model: dict[str, Any]
    parties: list[dict[str, Any]]
    """The headline figures of each declared party."""
    coalitions: list[dict[str, Any]]


@router.post("/v1/forecasts", **starts_job(Forecast))
def request_forecast(
    body: Annotated[ForecastRequest, Body(examples=[examples.FORECAST])], db: Database, submitter: Jobs
) -> Response:
    """Queue a forecast, and return the job to follow."""
    return submitter.submit(lambda: draft_forecast(db, body).order(db))


@router.post("/v1/forecasts/{id}/reruns", **starts_job(Forecast))
def rerun_forecast(id: str, db: Database, submitter: Jobs) -> Response:
    """Make a forecast again from its own inputs and tables, as a what-if. This brings back pruned draws."""
    return submitter.submit(lambda: draft_rerun(db, store.find(db, id, private=True)).order(db))


@router.get("/v1/forecasts/{id}", openapi_extra=PUBLIC, response_model=Forecast)
async def get_forecast(id: str, request: Request) -> Response:
    return await _serve(request, store.find, id, max_age=MAX_AGE)


@router.get("/v1/elections/{id}/forecasts/latest", openapi_extra=PUBLIC, response_model=Forecast)
async def get_latest_forecast(id: str, request: Request) -> Response:
    """The newest published forecast of the election's own data."""
    return await _serve(request, store.latest, id, max_age=LATEST_MAX_AGE)


@router.get("/v1/elections/{id}/forecasts", openapi_extra=PUBLIC, response_model=Page[ForecastEntry])
def list_forecasts(
    id: str, request: Request, db: Database, caller: CurrentCaller, paging: Paging
) -> Response:
    """The election's forecasts with their headline figures, the newest first."""
    page = paging.page(db, store.history(db, id, caller.reads_private), _entry)
    return json_response(page, headers=caching(request, LATEST_MAX_AGE))


@router.get("/v1/forecasts/{id}/inputs", openapi_extra=READ, response_model=ForecastInputs)
def get_forecast_inputs(id: str, db: Database) -> Response:
    """The election, polls, tables and options as they were. Sent as a request, they make the forecast again."""
    return json_response(inputs_of(db, store.find(db, id, private=True)))


@router.put("/v1/forecasts/{id}/published", openapi_extra=WRITE)
def publish_forecast(id: str, db: Database) -> ForecastEntry:
    """Approve a forecast that was held back."""
    forecast = store.find(db, id, private=True)
    if forecast.what_if:
        raise Refusal(
            409, "A what-if or rehearsal cannot be published. Forecast the election from its own data."
        )
    _log(db, forecast, "publish", "Approved")
    forecast.published = True
    return _entry(forecast)


@router.delete("/v1/forecasts/{id}/published", openapi_extra=WRITE)
def withdraw_forecast(id: str, db: Database) -> ForecastEntry:
    """Take a forecast out of `latest` and out of public view."""
    forecast = store.find(db, id, private=True)
    _log(db, forecast, "withdraw", "Withdrew")
    forecast.published = False
    return _entry(forecast)


@router.delete("/v1/forecasts/{id}", openapi_extra=ADMIN, status_code=204)
def delete_forecast(id: str, db: Database) -> None:
    """Delete a forecast for good, with its job, inputs and draws."""
    forecast = store.find(db, id, private=True)
    # The job first, which is the order in which a worker locks it and its election.
    db.get(JobRow, id, with_for_update=True)
    _log(db, forecast, "delete", "Deleted")
    store.delete_forecast(db, forecast)


def _log(db: Session, forecast: ForecastRow, action: str, done: str) -> None:
    if forecast.election_id:
        election = elections.lock(db, forecast.election_id)
        log.record(db, election.id, f"forecast.{action}", f"{done} forecast {forecast.id}.")


async def _serve(request: Request, find: Any, id: str, max_age: int) -> Response:
    reader = request.app.state.readers.of(request)
    forecast = await reader.recent.get(find, id, reader.private)

    def make(db: Session) -> Content:
        return Content(store.document(db, forecast), etag=f'"{forecast.id}"')

    # The latest must not wait behind a crawl of the history.
    lane = reader.recent.lane if find is store.latest else reader.pages
    return (await reader.content(lane, forecast.id, make)).response(request, max_age)


def _entry(row: ForecastRow) -> ForecastEntry:
    url = link(f"/v1/forecasts/{row.id}")
    return ForecastEntry(
        row.id,
        url,
        row.as_of,
        row.requested_at,
        row.what_if,
        row.published,
        row.embargoed_until,
        row.public_from,
        **row.headline,
    )
