from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from sqlalchemy.orm import Session

from seatcast import __version__
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.run.simulate import STORED_DRAWS
from seatcast.features.feeds.draws import DrawRows, as_asked, as_parquet, csv_pieces, json_pieces, rows_wanted
from seatcast.features.feeds.formats import MEDIA_TYPES, Format, choose_format, encode
from seatcast.features.feeds.tables import TableName, flatten
from seatcast.features.forecasts import store
from seatcast.features.forecasts.views import Shown, read_document
from seatcast.platform.web.access import PUBLIC
from seatcast.platform.web.downloads import Download
from seatcast.platform.web.readers import Content, Reader
from seatcast.platform.web.responses import MAX_AGE, caching, etag_of, is_known
from seatcast.platform.web.routing import feature_router

router = feature_router("Feeds")
FILES: dict[int | str, dict[str, Any]] = {
    200: {"content": {MEDIA_TYPES["csv"]: {}, MEDIA_TYPES["parquet"]: {}}}
}


async def _negotiated(request: Request, format: Format | None = None) -> Format:
    return choose_format(None, format, request.headers.get("accept", ""))


async def _by_suffix(suffix: Format, format: Format | None = None) -> Format:
    return choose_format(suffix, format, "")


@dataclass(frozen=True)
class _Rows:
    winners: bool
    shares: bool
    limit: int
    offset: int


async def _rows(
    winners: Annotated[bool, Query(description="Add the party that came first in each district.")] = False,
    shares: Annotated[
        bool, Query(description="Add each district's shares, for the draws that have them.")
    ] = False,
    limit: Annotated[int, Query(ge=1, le=10**9)] = STORED_DRAWS,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> _Rows:
    return _Rows(winners, shares, limit, offset)


Rows = Annotated[_Rows, Depends(_rows)]
Negotiated = Annotated[Format, Depends(_negotiated)]
BySuffix = Annotated[Format, Depends(_by_suffix)]


@router.get("/v1/forecasts/{id}/draws", openapi_extra=PUBLIC, response_model=DrawRows, responses=FILES)
async def get_draws(
    request: Request, reader: Reader, forecast: Shown, asked: Rows, format: Negotiated
) -> Response:
    """The stored joint draws, a row a draw. `Accept` or `format` chooses CSV or Parquet."""
    key, headers = (
        (forecast.id, forecast.draws_kept == "seats", asked, format),
        _saved_as(forecast, "draws", format),
    )
    wanted = partial(rows_wanted, offset=asked.offset, limit=asked.limit, winners=asked.winners)

    def load(db: Session) -> Draws:
        return as_asked(store.draws(db, forecast), asked.shares)

    def make(db: Session) -> Content:
        draws = load(db)
        return Content(as_parquet(draws, wanted(draws), asked.winners), MEDIA_TYPES[format], headers)

    if format == "parquet":
        return (await reader.content(reader.extras, key, make)).response(request, MAX_AGE, "Accept")
    headers |= caching(request, MAX_AGE, "Accept") | {"ETag": etag_of(f"{__version__} {key}".encode())}
    if is_known(request, headers["ETag"]):
        return Response(status_code=304, headers=headers)
    reader.downloads.check_room()
    draws = await reader.extras.run(load)
    pieces = partial(
        csv_pieces if format == "csv" else json_pieces, rows=wanted(draws), winners=asked.winners
    )
    return Download(request, reader.downloads, forecast.id, draws, pieces, MEDIA_TYPES[format], headers)


@router.get(
    "/v1/forecasts/{id}/draws.{suffix}", openapi_extra=PUBLIC, response_model=DrawRows, responses=FILES
)
async def download_draws(
    request: Request, reader: Reader, forecast: Shown, asked: Rows, format: BySuffix
) -> Response:
    """The stored joint draws as a file."""
    return await get_draws(request, reader, forecast, asked, format)


@router.get("/v1/forecasts/{id}/tables/{name}.{suffix}", openapi_extra=PUBLIC, responses=FILES)
async def download_table(
    request: Request, reader: Reader, forecast: Shown, name: TableName, format: BySuffix
) -> Response:
    """One of the forecast's tables as a file."""
    return await get_table(request, reader, forecast, name, format)


@router.get("/v1/forecasts/{id}/tables/{name}", openapi_extra=PUBLIC, responses=FILES)
async def get_table(
    request: Request, reader: Reader, forecast: Shown, name: TableName, format: Negotiated
) -> Response:
    """Part of the forecast as flat rows. `Accept` or `format` chooses CSV or Parquet."""

    def make(db: Session) -> Content:
        table = flatten(read_document(db, forecast), name)
        return Content(encode(table, format), MEDIA_TYPES[format], _saved_as(forecast, name, format))

    content = await reader.content(reader.pages, (forecast.id, name, format), make)
    return content.response(request, MAX_AGE, "Accept")


def _saved_as(forecast: Shown, name: str, format: Format) -> dict[str, str]:
    disposition = f'attachment; filename="{forecast.id}-{name}.{format}"'
    return {} if format == "json" else {"Content-Disposition": disposition}
