from typing import Annotated

from fastapi import Body, Response

from seatcast.engine.outcomes.questions import Answer, Question, answer
from seatcast.forecasts import store
from seatcast.forecasts.views import Shown, published_before, read_document, read_snapshot
from seatcast.problems import Refusal
from seatcast.questions.changes import Changes, compare
from seatcast.web.access import PUBLIC
from seatcast.web.responses import json_response
from seatcast.web.routing import CurrentCaller, Database, feature_router

router = feature_router("Questions")
EXAMPLE = {
    "ask": [{"parties": ["A", "C"], "majority": True}],
    "given": [{"district": "North", "winner": "A"}],
}


@router.post("/v1/forecasts/{id}/queries", openapi_extra=PUBLIC, response_model=Answer)
def ask_question(
    body: Annotated[Question, Body(examples=[EXAMPLE])], db: Database, forecast: Shown
) -> Response:
    """The odds that all of `ask` hold, among the stored draws that meet all of `given`."""
    document = read_document(db, forecast)
    bank_variance = 1 / document["effective_draws"] - 1 / document["draws"]
    election = read_snapshot(db, forecast).election
    return json_response(answer(body, election, store.draws(db, forecast), bank_variance))


@router.get("/v1/forecasts/{id}/changes", openapi_extra=PUBLIC, response_model=Changes)
def get_changes(db: Database, forecast: Shown, caller: CurrentCaller, since: str | None = None) -> Response:
    """What changed since the forecast `since`: by default, the election's published forecast before this."""
    private = caller.reads_private
    before = (
        db.scalar(published_before(forecast, private).limit(1))
        if since is None
        else store.find(db, since, private)
    )
    if before is None:
        raise Refusal(404, "No published forecast comes before this one. Name one with `since`.")
    return json_response(compare(db, before, forecast, with_polls=private))
