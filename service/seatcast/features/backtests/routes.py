from typing import Annotated

from fastapi import Body, Response

from seatcast.features import examples
from seatcast.features.backtests.compute import StoredBacktest
from seatcast.features.backtests.request import BacktestRequest
from seatcast.features.backtests.work import BACKTEST, order_backtest
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.waiting import Jobs, starts_job
from seatcast.platform.web.access import READ
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Backtests")
EXAMPLE = {
    "elections": [
        {
            "election": examples.ELECTION | {"date": "2026-09-13"},
            "polls": [examples.POLL],
            "percent": {"A": 42.1, "B": 38.7, "C": 14.9},
        }
    ],
    "horizons": [1, 7],
}


@router.post("/v1/backtests", **starts_job(StoredBacktest))
def request_backtest(
    body: Annotated[BacktestRequest, Body(examples=[EXAMPLE])], db: Database, submitter: Jobs
) -> Response:
    """Replay past elections with a model and a geography, score them, and refit their settings."""
    return submitter.submit(lambda: order_backtest(db, body))


@router.get("/v1/backtests/{id}", openapi_extra=READ, response_model=StoredBacktest)
def get_backtest(id: str, db: Database) -> Response:
    return json_response(jobs.find_result(db, BACKTEST, id).document)
