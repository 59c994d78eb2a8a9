from typing import Annotated

from fastapi import Body, Response

from seatcast.features.examples import ELECTION
from seatcast.features.studies.compute import StudyDocument, StudyRequest
from seatcast.features.studies.work import STUDY, order_study
from seatcast.platform.jobs.store import find_result
from seatcast.platform.jobs.waiting import Jobs, starts_job
from seatcast.platform.web.access import READ
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Studies")
EXAMPLE = {"election": ELECTION, "sample_sizes": [200, 1000]}


@router.post("/v1/studies", **starts_job(StudyDocument))
def request_study(
    body: Annotated[StudyRequest, Body(examples=[EXAMPLE])], db: Database, submitter: Jobs
) -> Response:
    """From a known result: how well polls of each size would have foreseen the seats."""
    return submitter.submit(lambda: order_study(db, body))


@router.get("/v1/studies/{id}", openapi_extra=READ, response_model=StudyDocument)
def get_study(id: str, db: Database) -> Response:
    return json_response(find_result(db, STUDY, id).document)
