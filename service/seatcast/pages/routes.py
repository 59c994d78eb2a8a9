from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pyarrow as pa
from fastapi import Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.errors import unknown
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.feeds import formats
from seatcast.features.forecasts import store
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import Shown, published_before
from seatcast.features.questions.changes import compare
from seatcast.pages import gallery
from seatcast.pages.charts import chart as charts
from seatcast.pages.page import SECTIONS, forecast_page, index_page
from seatcast.pages.subject import Subject
from seatcast.platform.validation import to_json
from seatcast.platform.web.access import PUBLIC
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Audience, Content, Reader
from seatcast.platform.web.responses import LATEST_MAX_AGE, MAX_AGE, caching
from seatcast.platform.web.routing import feature_router

router = feature_router("Charts and pages")
MOST_CHOSEN = 30
INDEX_LENGTH = 50
_MEDIA_TYPES = {**charts.MEDIA_TYPES, "json": formats.MEDIA_TYPES["json"], "csv": formats.MEDIA_TYPES["csv"]}
Only = Annotated[str, Query(description=f"For an embed: some of {', '.join(SECTIONS)}, with commas between.")]


@dataclass(frozen=True)
class ChartData:
    title: str
    subtitle: str
    alt: str
    rows: list[dict[str, Any]]


@router.get(
    "/v1/forecasts/{id}/charts/{name}.{suffix}",
    openapi_extra=PUBLIC,
    response_model=ChartData,
    responses={200: {"content": {media: {} for suffix, media in _MEDIA_TYPES.items() if suffix != "json"}}},
)
async def get_chart(
    request: Request,
    reader: Reader,
    forecast: Shown,
    name: gallery.ChartName,
    suffix: Literal["svg", "png", "json", "csv"],
    width: Annotated[int, Query(ge=300, le=1600, description="A PNG has twice as many pixels.")] = 672,
    party: Annotated[
        list[str] | None,
        Query(max_length=MOST_CHOSEN, description="Repeat it to choose whom the chart shows."),
    ] = None,
) -> Response:
    """A chart as a picture, its alt text and data as `json`, or its data as `csv`."""
    chosen = tuple(party or ())
    earlier: tuple[str, ...] = ()
    if name == "history":
        _, earlier = await reader.recent.get(_past, forecast.id, reader.private)

    def make(db: Session) -> Content:
        body = _chart(gallery.load_subject(db, forecast, earlier, chosen), name, suffix, width)
        return Content(body, _MEDIA_TYPES[suffix], {"Content-Security-Policy": "default-src 'none'"})

    key = (forecast.id, name, suffix, width, chosen, earlier)
    return (await reader.content(reader.extras, key, make)).response(request, MAX_AGE)


@router.get("/v1/elections/{id}/forecasts/latest/{kind}/{file}", openapi_extra=PUBLIC, status_code=307)
async def follow_latest(
    request: Request,
    reader: Reader,
    id: str,
    kind: Literal["charts", "tables"],
    file: Annotated[str, Path(pattern=r"^[a-z]+(\.[a-z]+)?$", examples=["seats.svg"])],
    width: int | None = None,
    party: Annotated[list[str] | None, Query()] = None,
    format: str | None = None,
) -> RedirectResponse:
    """A lasting address that leads to the latest forecast's chart or table, with the same options."""
    latest = await reader.recent.get(store.latest, id, reader.private)
    path = link(f"/v1/forecasts/{latest.id}/{kind}/{file}?{request.url.query}".rstrip("?"))
    return RedirectResponse(path, headers=caching(request, LATEST_MAX_AGE))


@router.get("/forecasts/{id}", openapi_extra=PUBLIC, response_class=HTMLResponse)
async def get_forecast_page(request: Request, reader: Reader, forecast: Shown, only: Only = "") -> Response:
    """The page for people."""
    return (await _page(reader, forecast, only, follows=False)).response(request, MAX_AGE)


@router.get("/elections/{id}", openapi_extra=PUBLIC, response_class=HTMLResponse)
async def get_election_page(request: Request, reader: Reader, id: str, only: Only = "") -> Response:
    """The page of the election's latest forecast."""
    latest = await reader.recent.get(store.latest, id, reader.private)
    return (await _page(reader, latest, only, follows=True)).response(request, LATEST_MAX_AGE)


@router.get("/", openapi_extra=PUBLIC, response_class=HTMLResponse)
@router.get("/elections", openapi_extra=PUBLIC, response_class=HTMLResponse, include_in_schema=False)
async def get_index_page(
    request: Request, reader: Reader, page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> Response:
    """The elections that the caller may see, the latest date first."""
    return (await reader.recent.get(_index, reader.private, page)).response(request, LATEST_MAX_AGE)


def _chart(subject: Subject, name: gallery.ChartName, suffix: str, width: int) -> bytes:
    chart = gallery.draw(name, subject, width - 2 * charts.MARGIN)
    if suffix == "json":
        return to_json(ChartData(chart.title, chart.subtitle, chart.alt, chart.rows))
    if suffix == "csv":
        return formats.encode(pa.Table.from_pylist(chart.rows), "csv")
    return charts.render(chart, suffix, subject.source)


def _past(db: Session, id: str, private: bool) -> tuple[ForecastRow | None, tuple[str, ...]]:
    """The forecast before this one, and those that its history shows."""
    forecast = store.find(db, id, private)
    return db.scalar(published_before(forecast, private).limit(1)), gallery.lineage(db, forecast, private)


async def _page(reader: Audience, forecast: ForecastRow, only: str, follows: bool) -> Content:
    sections = frozenset(filter(None, only.split(",")))
    if extra := sections.difference(SECTIONS):
        raise unknown("only", "section", min(extra), SECTIONS)
    before, earlier = await reader.recent.get(_past, forecast.id, reader.private)

    def make(db: Session) -> Content:
        changes = compare(db, before, forecast, with_polls=False) if before else None
        return forecast_page(gallery.load_subject(db, forecast, earlier), changes, sections, follows)

    state = (forecast.id, forecast.published, forecast.election_id, forecast.draws_kept == "seats")
    key = (*state, before and before.id, earlier, sections, follows)
    return await reader.content(reader.pages, key, make)


def _index(db: Session, private: bool, page: int) -> Content:
    query = select(ElectionRow).order_by(ElectionRow.date.desc().nulls_last(), ElectionRow.id)
    query = query if private else query.where(ElectionRow.public)
    rows = db.scalars(query.offset((page - 1) * INDEX_LENGTH).limit(INDEX_LENGTH + 1)).all()
    entries = [(row, store.latest_or_none(db, row.id, private)) for row in rows[:INDEX_LENGTH]]
    return index_page(entries, f"?page={page + 1}" if len(rows) > INDEX_LENGTH else None)
