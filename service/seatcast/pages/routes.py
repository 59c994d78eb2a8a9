from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Condition
from typing import Annotated, Any, Literal

import pyarrow as pa
from cachetools import LRUCache, cached
from fastapi import Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.elections.rows import ElectionRow
from seatcast.engine.errors import unknown
from seatcast.feeds import formats
from seatcast.forecasts import store
from seatcast.forecasts.rows import ForecastRow
from seatcast.forecasts.views import MAX_AGE, Shown, published_before, view_response
from seatcast.pages import gallery
from seatcast.pages.charts import chart as charts
from seatcast.pages.page import SECTIONS, Page, forecast_page, index_page
from seatcast.questions.changes import compare
from seatcast.validation import to_json
from seatcast.web.access import PUBLIC
from seatcast.web.responses import cached_response
from seatcast.web.routing import CurrentCaller, Database, feature_router

router = feature_router("Charts and pages")
MOST_CHOSEN = 30
CACHED_BYTES = 2**25
INDEX_LENGTH = 50
LATEST_MAX_AGE = 2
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
def get_chart(
    request: Request,
    db: Database,
    forecast: Shown,
    caller: CurrentCaller,
    name: gallery.ChartName,
    suffix: Literal["svg", "png", "json", "csv"],
    width: Annotated[int, Query(ge=300, le=1600, description="A PNG has twice as many pixels.")] = 672,
    party: Annotated[
        list[str] | None,
        Query(max_length=MOST_CHOSEN, description="Repeat it to choose whom the chart shows."),
    ] = None,
) -> Response:
    """A chart as a picture, its alt text and data as `json`, or its data as `csv`."""
    earlier = gallery.lineage(db, forecast, caller.reads_private) if name == "history" else ()

    content = partial(_chart, db, forecast, name, suffix, width, tuple(party or ()), earlier)
    headers = {"Content-Security-Policy": "default-src 'none'"}
    return view_response(request, forecast, _MEDIA_TYPES[suffix], content, *earlier, **headers)


@router.get("/v1/elections/{id}/forecasts/latest/{kind}/{file}", openapi_extra=PUBLIC, status_code=307)
def follow_latest(
    request: Request,
    db: Database,
    caller: CurrentCaller,
    id: str,
    kind: Literal["charts", "tables"],
    file: Annotated[str, Path(pattern=r"^[a-z]+(\.[a-z]+)?$", examples=["seats.svg"])],
    width: int | None = None,
    party: Annotated[list[str] | None, Query()] = None,
    format: str | None = None,
) -> RedirectResponse:
    """A lasting address that leads to the latest forecast's chart or table, with the same options."""
    path = f"/v1/forecasts/{store.latest(db, id, caller.reads_private).id}/{kind}/{file}"
    return RedirectResponse(f"{path}?{request.url.query}".rstrip("?"), headers={"Cache-Control": "no-cache"})


@router.get("/forecasts/{id}", openapi_extra=PUBLIC, response_class=HTMLResponse)
async def get_forecast_page(request: Request, id: str, only: Only = "") -> Response:
    """The page for people."""
    return await _serve(request, MAX_AGE, _find_page, store.find, id, _sections(only))


@router.get("/elections/{id}", openapi_extra=PUBLIC, response_class=HTMLResponse)
async def get_election_page(request: Request, id: str, only: Only = "") -> Response:
    """The page of the election's latest forecast."""
    return await _serve(request, LATEST_MAX_AGE, _find_page, store.latest, id, _sections(only))


@router.get("/", openapi_extra=PUBLIC, response_class=HTMLResponse)
@router.get("/elections", openapi_extra=PUBLIC, response_class=HTMLResponse, include_in_schema=False)
async def get_index_page(request: Request, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> Response:
    """The elections that the caller may see, the latest date first."""
    return await _serve(request, LATEST_MAX_AGE, _index, page)


@cached(
    LRUCache(CACHED_BYTES, getsizeof=len),
    key=lambda db, forecast, *rest: (forecast.id, *rest),
    condition=Condition(),
)
def _chart(
    db: Session,
    forecast: ForecastRow,
    name: gallery.ChartName,
    suffix: str,
    width: int,
    chosen: tuple[str, ...],
    earlier: tuple[str, ...],
) -> bytes:
    subject = gallery.load_subject(db, forecast, earlier, chosen)
    chart = gallery.draw(name, subject, width - 2 * charts.MARGIN)
    if suffix == "json":
        return to_json(ChartData(chart.title, chart.subtitle, chart.alt, chart.rows))
    if suffix == "csv":
        return formats.encode(pa.Table.from_pylist(chart.rows), "csv")
    return charts.render(chart, suffix, subject.source)


def _sections(only: str) -> frozenset[str]:
    sections = frozenset(filter(None, only.split(",")))
    if extra := sections.difference(SECTIONS):
        raise unknown("only", "section", min(extra), SECTIONS)
    return sections


async def _serve(request: Request, max_age: int, load: Callable[..., Page], *arguments: Any) -> Response:
    page = await request.app.state.recent.get(load, request.state.caller.reads_private, *arguments)
    headers = page.headers | {"Vary": "Accept-Encoding"}
    etag, body = page.etag, page.html
    if "gzip" in request.headers.get("accept-encoding", ""):
        etag, body, headers["Content-Encoding"] = f'{etag[:-1]}-gzip"', page.gzipped, "gzip"
    return cached_response(request, etag, lambda: body, "text/html", max_age, **headers)


def _find_page(db: Session, private: bool, find: Any, id: str, only: frozenset[str]) -> Page:
    forecast = find(db, id, private)
    before = db.scalar(published_before(forecast, private).limit(1))
    return _page(db, forecast, before, gallery.lineage(db, forecast, private), only, find is store.latest)


def _page_key(_: Session, forecast: ForecastRow, before: ForecastRow | None, *rest: Any) -> Any:
    return forecast.id, forecast.published, forecast.election_id, before and before.id, *rest


@cached(LRUCache(32), key=_page_key, condition=Condition())
def _page(
    db: Session,
    forecast: ForecastRow,
    before: ForecastRow | None,
    earlier: tuple[str, ...],
    only: frozenset[str],
    follows: bool,
) -> Page:
    changes = compare(db, before, forecast, with_polls=False) if before else None
    return forecast_page(gallery.load_subject(db, forecast, earlier), changes, only, follows)


def _index(db: Session, private: bool, page: int) -> Page:
    query = select(ElectionRow).order_by(ElectionRow.date.desc().nulls_last(), ElectionRow.id)
    query = query if private else query.where(ElectionRow.public)
    rows = db.scalars(query.offset((page - 1) * INDEX_LENGTH).limit(INDEX_LENGTH + 1)).all()
    entries = [(row, store.latest_or_none(db, row.id, private)) for row in rows[:INDEX_LENGTH]]
    return index_page(entries, f"?page={page + 1}" if len(rows) > INDEX_LENGTH else None)
