from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import pyarrow as pa
from fastapi import Depends, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy.orm import Session

from seatcast.engine.errors import unknown
from seatcast.features import examples
from seatcast.features.feeds import formats
from seatcast.features.forecasts import store as forecasts
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import Shown
from seatcast.features.publishing.presentation import Theme
from seatcast.features.questions.changes import compare
from seatcast.pages import builder, gallery, html, store, story
from seatcast.pages.charts import chart as charts
from seatcast.pages.index import index_page
from seatcast.pages.look import House, Look
from seatcast.pages.page import Page, forecast_page, place_page
from seatcast.pages.sections import SECTIONS
from seatcast.pages.subject import Subject
from seatcast.platform.problems import not_found
from seatcast.platform.validation import to_json
from seatcast.platform.web.access import OPEN, PUBLIC
from seatcast.platform.web.lanes import Lane
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Content, Reader
from seatcast.platform.web.responses import LATEST_MAX_AGE, MAX_AGE, caching
from seatcast.platform.web.routing import feature_router
from seatcast.wording.catalogues import find_language
from seatcast.wording.language import speaking

router = feature_router("Charts and pages")
MOST_CHOSEN = 30
SWAGGER_FILES = "/static-offline-docs"
_MEDIA_TYPES = {**charts.MEDIA_TYPES, "json": formats.MEDIA_TYPES["json"], "csv": formats.MEDIA_TYPES["csv"]}
_PAGE: dict[str, Any] = {"openapi_extra": PUBLIC, "response_class": HTMLResponse}
Only = Annotated[str, Query(description=f"For an embed: some of {', '.join(SECTIONS)}, with commas between.")]
ChartDistrict = Annotated[
    str | None, Query(description="For `runoff` and `rounds`. By default, the closest.")
]
OnlyCard = Annotated[Literal["card"] | None, Query(description="For an embed.")]


@dataclass(frozen=True)
class ChartData:
    title: str
    subtitle: str
    alt: str
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class Visit:
    """A request for something that has a look."""

    request: Request
    reader: Reader
    language: Annotated[str | None, Query(description="A BCP 47 tag. By default, the election's.")] = None
    theme: Annotated[
        Theme | None, Query(description="By default, the election's. `auto` gives a light chart.")
    ] = None

    @cached_property
    def origin(self) -> str:
        return f"{self.request.url.scheme}://{self.request.url.netloc}"

    def look_in(self, house: House) -> Look:
        folder = self.request.app.state.settings.languages
        return Look(house, find_language(self.language or house.settings.language, folder), self.theme)

    async def latest(self, id: str) -> ForecastRow:
        return await self.reader.recent.get(forecasts.latest, id, self.reader.private)

    async def answer(
        self,
        lane: Lane,
        forecast: ForecastRow,
        key: Hashable,
        make: Callable[[Session, Look], Content],
        max_age: int,
    ) -> Response:
        """`key` holds all that it depends on besides the forecast and its look."""
        house = await self.reader.recent.get(store.house_of, forecast.election_id, self.reader.private)
        look = self.look_in(house.around(forecast))

        def spoken(db: Session) -> Content:
            with speaking(look.language):
                return make(db, look)

        state = (forecast.id, forecast.published, forecast.draws_kept == "seats", look, key)
        return (await self.reader.content(lane, state, spoken)).response(self.request, max_age)


Visiting = Annotated[Visit, Depends()]


@router.get(
    "/v1/forecasts/{id}/charts/{name}.{suffix}",
    openapi_extra=PUBLIC,
    response_model=ChartData,
    responses={200: {"content": {media: {} for suffix, media in _MEDIA_TYPES.items() if suffix != "json"}}},
)
async def get_chart(
    visit: Visiting,
    forecast: Shown,
    name: gallery.ChartName,
    suffix: Literal["svg", "png", "json", "csv"],
    width: Annotated[int, Query(ge=300, le=1600, description="A PNG has twice as many pixels.")] = 672,
    party: Annotated[
        list[str] | None,
        Query(max_length=MOST_CHOSEN, description="Repeat it to choose whom the chart shows."),
    ] = None,
    district: ChartDistrict = None,
) -> Response:
    """A chart as a picture, its alt text and data as `json`, or its data as `csv`."""
    chosen, reader = tuple(party or ()), visit.reader
    earlier: tuple[str, ...] = ()
    if name == "history":
        _, earlier = await reader.recent.get(store.past, forecast.id, reader.private)

    def make(db: Session, look: Look) -> Content:
        body = _chart(
            store.load_subject(db, forecast, look.house, earlier, chosen, district), look, name, suffix, width
        )
        return Content(body, _MEDIA_TYPES[suffix], {"Content-Security-Policy": "default-src 'none'"})

    return await visit.answer(
        reader.extras, forecast, (name, suffix, width, chosen, district, earlier), make, MAX_AGE
    )


@router.get(
    "/v1/forecasts/{id}/preview.png",
    openapi_extra=PUBLIC,
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
async def get_preview(visit: Visiting, forecast: Shown) -> Response:
    """The headline and its picture, 1,200 by 630 pixels, for sites that show a link."""

    def make(db: Session, look: Look) -> Content:
        page = Page(subject := store.load_subject(db, forecast, look.house), look, "", follows=False)
        chart = gallery.draw(gallery.lead_chart(subject), subject, charts.PREVIEW_PICTURE)
        return Content(
            charts.render_preview(chart, subject.document.name or "", page.headline, page.source, look),
            "image/png",
        )

    return await visit.answer(visit.reader.extras, forecast, "preview", make, MAX_AGE)


@router.get("/v1/elections/{id}/forecasts/latest/{kind}/{file}", openapi_extra=PUBLIC, status_code=307)
async def follow_latest(
    visit: Visiting,
    id: str,
    kind: Literal["charts", "tables"],
    file: Annotated[str, Path(pattern=r"^[a-z]+(\.[a-z]+)?$", examples=["seats.svg"])],
    width: int | None = None,
    party: Annotated[list[str] | None, Query()] = None,
    district: ChartDistrict = None,
    format: str | None = None,
) -> RedirectResponse:
    """A lasting address that leads to the latest forecast's chart or table, with the same options."""
    latest = await visit.latest(id)
    path = link(f"/v1/forecasts/{latest.id}/{kind}/{file}?{visit.request.url.query}".rstrip("?"))
    return RedirectResponse(path, headers=caching(visit.request, LATEST_MAX_AGE))


@router.get("/forecasts/{id}", **_PAGE)
async def get_forecast_page(visit: Visiting, forecast: Shown, only: Only = "") -> Response:
    """The page for people."""
    return await _page(visit, forecast, only, follows=False)


@router.get("/elections/{id}", **_PAGE)
async def get_election_page(visit: Visiting, id: str, only: Only = "") -> Response:
    """The page of the election's latest forecast."""
    return await _page(visit, await visit.latest(id), only, follows=True)


@router.get("/forecasts/{id}/districts/{district:path}", **_PAGE)
async def get_forecast_district_page(
    visit: Visiting, forecast: Shown, district: str, constituency: str | None = None, only: OnlyCard = None
) -> Response:
    """One district's card, or that of a constituency in it. Name it by its id, name or alias."""
    return await _place(visit, forecast, district, constituency, only, follows=False)


@router.get("/elections/{id}/districts/{district:path}", **_PAGE)
async def get_election_district_page(
    visit: Visiting, id: str, district: str, constituency: str | None = None, only: OnlyCard = None
) -> Response:
    """The same from the election's latest forecast."""
    return await _place(visit, await visit.latest(id), district, constituency, only, follows=True)


@router.get("/forecasts/{id}/builder", openapi_extra=PUBLIC, include_in_schema=False)
async def get_builder_draws(request: Request, reader: Reader, forecast: Shown) -> Response:
    def make(db: Session) -> Content:
        return Content(
            builder.packed_draws(store.load_subject(db, forecast, House())), "application/octet-stream"
        )

    return (await reader.content(reader.pages, (forecast.id, "builder"), make)).response(request, MAX_AGE)


@router.get("/", **_PAGE)
@router.get("/elections", **_PAGE, include_in_schema=False)
async def get_index_page(visit: Visiting, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> Response:
    """The elections that the caller may see, the latest date first."""
    reader, look = visit.reader, visit.look_in(House())
    rows, more = await reader.recent.get(store.list_elections, reader.private, page)
    following = look.address("/", page=str(page + 1)) if more else None
    key = (look, following, *((row.id, row.name, row.date, latest and latest.id) for row, latest in rows))
    content = await reader.content(reader.extras, key, lambda db: index_page(db, rows, following, look))
    return content.response(visit.request, LATEST_MAX_AGE)


@router.get("/docs", openapi_extra=OPEN, response_class=HTMLResponse, include_in_schema=False)
async def get_docs() -> str:
    return html.fill("docs.html", files=link(SWAGGER_FILES), example=examples.FORECAST)


def _chart(subject: Subject, look: Look, name: gallery.ChartName, suffix: str, width: int) -> bytes:
    chart = gallery.draw(name, subject, width - 2 * charts.MARGIN)
    if suffix == "json":
        return to_json(ChartData(chart.title, chart.subtitle, chart.alt, chart.rows))
    if suffix == "csv":
        return formats.encode(pa.Table.from_pylist(chart.rows), "csv")
    return charts.render(chart, suffix, story.source(subject, look.house.settings.publisher), look)


async def _page(visit: Visit, forecast: ForecastRow, only: str, follows: bool) -> Response:
    sections, reader = frozenset(filter(None, only.split(","))), visit.reader
    if extra := sections.difference(SECTIONS):
        raise unknown("only", "section", min(extra), SECTIONS)
    before, earlier = await reader.recent.get(store.past, forecast.id, reader.private)

    def make(db: Session, look: Look) -> Content:
        wanted = not sections or "history" in sections
        changes = compare(db, before, forecast, with_polls=False) if before and wanted else None
        subject = store.load_subject(db, forecast, look.house, earlier)
        return forecast_page(Page(subject, look, visit.origin, follows, sections, changes))

    key = (before and before.id, earlier, sections, follows, visit.origin)
    return await visit.answer(reader.pages, forecast, key, make, LATEST_MAX_AGE if follows else MAX_AGE)


async def _place(
    visit: Visit,
    forecast: ForecastRow,
    district: str,
    constituency: str | None,
    only: str | None,
    follows: bool,
) -> Response:
    def make(db: Session, look: Look) -> Content:
        subject = store.load_subject(db, forecast, look.house, district=district)
        if (place := subject.place(district, constituency)) is None:
            raise not_found("district", constituency or district)
        return place_page(Page(subject, look, visit.origin, follows, [only] if only else ()), place)

    key = (district, constituency, only, follows, visit.origin)
    return await visit.answer(
        visit.reader.extras, forecast, key, make, LATEST_MAX_AGE if follows else MAX_AGE
    )
