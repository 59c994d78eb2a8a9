from typing import Annotated

from fastapi import Body, Response

from seatcast.engine.outcomes.scores import Actual, Scores, score
from seatcast.features.forecasts import store as forecasts
from seatcast.features.forecasts.views import Shown, read_document, read_snapshot
from seatcast.platform.web.access import READ
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Scores")
EXAMPLE = {
    "seats": {"A": 8, "B": 7, "C": 2},
    "percent": {"A": 42.1, "B": 38.7, "C": 14.9},
    "winners": {"North": "A", "South": "B"},
}


@router.post("/v1/forecasts/{id}/scores", openapi_extra=READ, response_model=Scores)
def score_forecast(
    forecast: Shown, body: Annotated[Actual, Body(examples=[EXAMPLE])], db: Database
) -> Response:
    """Score a forecast against the result. Nothing is stored."""
    election, document = read_snapshot(db, forecast).election, read_document(db, forecast)
    return json_response(score(election, document, lambda: forecasts.draws(db, forecast), body))
