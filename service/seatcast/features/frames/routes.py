from typing import Annotated

from fastapi import Body, Response

from seatcast.engine.opinion.survey.frames.options import FrameBuild
from seatcast.features.elections import store as elections
from seatcast.features.frames.comparison import Representativeness
from seatcast.features.frames.compute import BuiltFrame
from seatcast.features.frames.work import FRAME_BUILD, order_build
from seatcast.features.tables import store as tables
from seatcast.platform import parquet
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.waiting import Jobs, starts_job
from seatcast.platform.problems import Refusal
from seatcast.platform.web.access import READ
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.wording import worded

router = feature_router("Frames")

EXAMPLE = {"samples": ["household"], "margins": ["census"], "seed": 1}


@router.post("/v1/elections/{id}/frame-builds", **starts_job(BuiltFrame))
def request_frame_build(
    id: str,
    db: Database,
    submitter: Jobs,
    body: Annotated[FrameBuild | None, Body(examples=[EXAMPLE])] = None,
) -> Response:
    """Queue a build from the election's `samples` and `margins`. Its frame becomes the election's."""
    return submitter.submit(lambda: order_build(db, id, body or FrameBuild()))


@router.get("/v1/frame-builds/{id}", openapi_extra=READ, response_model=BuiltFrame)
def get_frame_build(id: str, db: Database) -> Response:
    """The build's report, with the gap left on each margin."""
    return json_response(FRAME_BUILD.present(jobs.find_result(db, FRAME_BUILD, id).document))


@router.get("/v1/elections/{id}/representativeness", openapi_extra=READ, response_model=Representativeness)
def get_representativeness(id: str, db: Database) -> Response:
    """How far the survey, each of its sources and the turnout survey are from the frame, level by level."""
    from seatcast.features.frames.representativeness import compare_with_frame

    elections.find(db, id)
    rows = {name: tables.current(db, id, name) for name in ("frame", "survey", "turnout-survey")}
    for name in ("frame", "survey"):
        if rows[name] is None:
            raise Refusal(409, f"The election has no {name}. Upload one with PUT /v1/elections/{id}/{name}.")
    found = {name: parquet.decode(row.parquet) for name, row in rows.items() if row}
    return json_response(worded(compare_with_frame(found.pop("frame"), found)))
