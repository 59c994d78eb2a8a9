from dataclasses import dataclass
from typing import Annotated

import orjson
from fastapi import Body, Response
from sqlalchemy.orm import Session

from seatcast.features.forecasts import store as forecasts
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import read_snapshot
from seatcast.features.forecasts.work import draft_rerun
from seatcast.features.joint_forecasts.questions import JointOdds, JointQuestion, answer
from seatcast.features.joint_forecasts.work import (
    JOINT_FORECAST,
    JointForecast,
    JointRequest,
    draft_joint,
    order_joint,
)
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.waiting import Jobs, starts_job
from seatcast.platform.problems import Refusal
from seatcast.platform.web.access import PUBLIC, key_required
from seatcast.platform.web.readers import Reader
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import CurrentCaller, Database, feature_router
from seatcast.wording.chances import with_figure

router = feature_router("Forecasts")
REQUEST = {"elections": ["president", "senate", "house"]}
QUESTION = {
    "ask": [{"election": "senate", "parties": ["DEM"], "majority": True}],
    "given": [{"election": "president", "district": "PA", "winner": "DEM"}],
}


@dataclass(frozen=True)
class JointAnswer(JointOdds):
    words: str
    """The probability as it may be printed."""


@router.post("/v1/joint-forecasts", **starts_job(JointForecast))
def request_joint_forecast(
    body: Annotated[JointRequest, Body(examples=[REQUEST])], db: Database, submitter: Jobs
) -> Response:
    """Queue a forecast of several elections in the same simulated worlds. Results in one update the others."""
    return submitter.submit(lambda: order_joint(db, draft_joint(db, body)))


@router.post("/v1/joint-forecasts/{id}/reruns", **starts_job(JointForecast))
def rerun_joint_forecast(id: str, db: Database, submitter: Jobs) -> Response:
    """Make it again from its own inputs and tables, as a what-if. This brings back pruned draws."""
    return submitter.submit(
        lambda: order_joint(db, [draft_rerun(db, one) for one in _find(db, id, True)[1].values()])
    )


@router.get("/v1/joint-forecasts/{id}", openapi_extra=PUBLIC, response_model=JointForecast)
def get_joint_forecast(id: str, db: Database, caller: CurrentCaller) -> Response:
    """It is public if all of its forecasts are."""
    return json_response(_find(db, id, caller.reads_private)[0])


@router.post("/v1/joint-forecasts/{id}/queries", openapi_extra=PUBLIC, response_model=JointAnswer)
async def ask_joint_question(
    id: str, body: Annotated[JointQuestion, Body(examples=[QUESTION])], reader: Reader
) -> Response:
    """The odds that all of `ask` hold, among the stored worlds that meet all of `given`."""

    def respond(db: Session) -> Response:
        parts = _find(db, id, reader.private)[1]
        elections = {name: read_snapshot(db, part).election for name, part in parts.items()}
        odds = answer(body, elections, {name: forecasts.draws(db, part) for name, part in parts.items()})
        return json_response(JointAnswer(**vars(odds), words=with_figure(odds.probability, odds.draws)))

    return await reader.extras.run(respond)


def _find(db: Session, id: str, private: bool) -> tuple[bytes, dict[str, ForecastRow]]:
    """Its document, and its forecasts by election."""
    try:
        document = jobs.find_result(db, JOINT_FORECAST, id).document
    except Refusal:
        if private:
            raise
        raise key_required() from None
    ids = orjson.loads(document)["forecasts"]
    return document, {election: forecasts.find(db, forecast, private) for election, forecast in ids.items()}
