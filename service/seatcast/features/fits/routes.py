from typing import Annotated, Literal

import orjson
import pyarrow as pa
from fastapi import Body, Query, Response

from seatcast.engine.research.fits.options import FitOptions, Fitting
from seatcast.features.feeds import formats
from seatcast.features.fits import work
from seatcast.features.fits.chart import sweep_chart, sweep_rows
from seatcast.features.fits.compute import StoredComparison, StoredFit, StoredSweep, SweepRequest
from seatcast.pages.charts import chart as charts
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.waiting import Jobs, starts_job
from seatcast.platform.web.access import READ
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Spatial models")
FIT_EXAMPLE = {"geography": "polarization", "seed": 1}
SWEEP_EXAMPLE = {
    "party": "A",
    "percent": [20, 30, 40, 50],
    "geography": {"type": "concentration", "eta": 0.9},
}
_CHART_TYPES = {**charts.MEDIA_TYPES, "csv": formats.MEDIA_TYPES["csv"]}


@router.post("/v1/elections/{id}/fits", **starts_job(StoredFit))
def request_fit(
    id: str, body: Annotated[FitOptions, Body(examples=[FIT_EXAMPLE])], db: Database, submitter: Jobs
) -> Response:
    """Fit a spatial model to the districts' `votes`. A forecast can then name the fit in its geography."""
    return submitter.submit(lambda: work.order_fit(db, id, body))


@router.get("/v1/fits/{id}", openapi_extra=READ, response_model=StoredFit)
def get_fit(id: str, db: Database) -> Response:
    return json_response(jobs.find_result(db, work.FIT, id).document)


@router.post("/v1/elections/{id}/comparisons", **starts_job(StoredComparison))
def request_comparison(
    id: str, body: Annotated[Fitting, Body(examples=[{"seed": 1}])], db: Database, submitter: Jobs
) -> Response:
    """Fit all three spatial models to the districts' `votes`, and rank them."""
    return submitter.submit(lambda: work.order_comparison(db, id, body))


@router.get("/v1/comparisons/{id}", openapi_extra=READ, response_model=StoredComparison)
def get_comparison(id: str, db: Database) -> Response:
    return json_response(jobs.find_result(db, work.COMPARISON, id).document)


@router.post("/v1/elections/{id}/sweeps", **starts_job(StoredSweep))
def request_sweep(
    id: str, body: Annotated[SweepRequest, Body(examples=[SWEEP_EXAMPLE])], db: Database, submitter: Jobs
) -> Response:
    """A party's seats under the election's rule, against its share of the vote and the vote's concentration."""
    return submitter.submit(lambda: work.order_sweep(db, id, body))


@router.get("/v1/sweeps/{id}", openapi_extra=READ, response_model=StoredSweep)
def get_sweep(id: str, db: Database) -> Response:
    return json_response(jobs.find_result(db, work.SWEEP, id).document)


@router.get(
    "/v1/sweeps/{id}/chart.{suffix}",
    openapi_extra=READ,
    response_class=Response,
    responses={200: {"content": {media: {} for media in _CHART_TYPES.values()}}},
)
def get_sweep_chart(
    id: str,
    suffix: Literal["svg", "png", "csv"],
    db: Database,
    width: Annotated[int, Query(ge=300, le=1600, description="A PNG has twice as many pixels.")] = 672,
) -> Response:
    """The sweep as a picture, or its points as `csv`."""
    sweep = orjson.loads(jobs.find_result(db, work.SWEEP, id).document)
    if suffix == "csv":
        content = formats.encode(pa.Table.from_pylist(sweep_rows(sweep)), "csv")
    else:
        source = f"Seatcast what-if: {sweep['geography']} model, {sweep['draws']:,} simulations a point."
        content = charts.render(sweep_chart(sweep, width - 2 * charts.MARGIN), suffix, source)
    return Response(
        content, media_type=_CHART_TYPES[suffix], headers={"Content-Security-Policy": "default-src 'none'"}
    )
