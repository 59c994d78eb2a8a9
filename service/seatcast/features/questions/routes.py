from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seatcast.features.forecasts import store
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import Shown, published_before, read_document, read_snapshot
from seatcast.features.questions.changes import Changes, compare
from seatcast.features.questions.conditions import ConditionalOdds, Question, answer
from seatcast.features.tables.rows import TableRow
from seatcast.platform.jobs import store as jobs
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import to_json
from seatcast.platform.web.access import PUBLIC
from seatcast.platform.web.readers import Content, Reader
from seatcast.platform.web.responses import LATEST_MAX_AGE, json_response
from seatcast.platform.web.routing import feature_router
from seatcast.wording.chances import with_figure

router = feature_router("Questions")
EXAMPLE = {
    "ask": [{"parties": ["A", "C"], "majority": True}],
    "given": [{"district": "North", "winner": "A"}],
}


@dataclass(frozen=True)
class Answer(ConditionalOdds):
    words: str
    """The probability as it may be printed."""


@router.post("/v1/forecasts/{id}/queries", openapi_extra=PUBLIC, response_model=Answer)
async def ask_question(
    body: Annotated[Question, Body(examples=[EXAMPLE])], reader: Reader, forecast: Shown
) -> Response:
    """The odds that all of `ask` hold, among the stored draws that meet all of `given`."""

    def respond(db: Session) -> Response:
        document = read_document(db, forecast)
        bank_variance = 1 / document["effective_draws"] - 1 / document["draws"]
        election = read_snapshot(db, forecast).election
        odds = answer(body, election, store.draws(db, forecast), bank_variance)
        return json_response(Answer(**vars(odds), words=with_figure(odds.probability, odds.draws)))

    return await reader.extras.run(respond)


@router.get("/v1/forecasts/{id}/changes", openapi_extra=PUBLIC, response_model=Changes)
async def get_changes(
    request: Request, reader: Reader, forecast: Shown, since: str | None = None
) -> Response:
    """What changed since the forecast `since`: by default, the election's published forecast before this."""
    before = await reader.recent.get(_before, forecast.id, since, reader.private)

    def make(db: Session) -> Content:
        return Content(to_json(compare(db, before, forecast, with_polls=reader.private)))

    key = (
        "changes",
        before.id,
        forecast.id,
        reader.private,
        await reader.recent.get(_tables_kept, before.id, forecast.id),
    )
    return (await reader.content(reader.extras, key, make)).response(request, LATEST_MAX_AGE)


def _before(db: Session, id: str, since: str | None, private: bool) -> ForecastRow:
    if since is not None:
        return store.find(db, since, private)
    if before := db.scalar(published_before(store.find(db, id, private), private).limit(1)):
        return before
    raise Refusal(404, "No published forecast comes before this one. Name one with `since`.")


def _tables_kept(db: Session, *ids: str) -> int:
    """A comparison changes when its results are deleted."""
    versions = [version for id in ids for version in jobs.find(db, id).tables.values()]
    return db.scalar(select(func.count()).where(TableRow.id.in_(versions))) or 0
