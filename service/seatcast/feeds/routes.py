from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response

from seatcast.engine.simulate import STORED_DRAWS
from seatcast.feeds.draws import DrawRows, encode_draws
from seatcast.feeds.formats import MEDIA_TYPES, Format, choose_format, encode
from seatcast.feeds.tables import TableName, flatten
from seatcast.forecasts import store
from seatcast.forecasts.views import Shown, read_document, view_response
from seatcast.web.access import PUBLIC
from seatcast.web.routing import Database, feature_router

router = feature_router("Feeds")
FILES: dict[int | str, dict[str, Any]] = {
    200: {"content": {MEDIA_TYPES["csv"]: {}, MEDIA_TYPES["parquet"]: {}}}
}


async def _negotiated(request: Request, format: Format | None = None) -> Format:
    return choose_format(None, format, request.headers.get("accept", ""))


async def _by_suffix(suffix: Format, format: Format | None = None) -> Format:
    return choose_format(suffix, format, "")


def _serve_draws(
    request: Request,
    db: Database,
    forecast: Shown,
    winners: Annotated[bool, Query(description="Add the party that came first in each district.")] = False,
    limit: Annotated[int, Query(ge=1, le=10**9)] = STORED_DRAWS,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Callable[[Format], Response]:
    rows = slice(offset, offset + limit)
    return lambda format: _download(
        request,
        forecast,
        "draws",
        format,
        lambda: encode_draws(store.draws(db, forecast), format, rows, winners),
    )


ServeDraws = Annotated[Callable[[Format], Response], Depends(_serve_draws)]
Negotiated = Annotated[Format, Depends(_negotiated)]
BySuffix = Annotated[Format, Depends(_by_suffix)]


@router.get("/v1/forecasts/{id}/draws", openapi_extra=PUBLIC, response_model=DrawRows, responses=FILES)
def get_draws(serve: ServeDraws, format: Negotiated) -> Response:
    """The stored joint draws, a row a draw. `Accept` or `format` chooses CSV or Parquet."""
    return serve(format)


@router.get(
    "/v1/forecasts/{id}/draws.{suffix}", openapi_extra=PUBLIC, response_model=DrawRows, responses=FILES
)
def download_draws(serve: ServeDraws, format: BySuffix) -> Response:
    """The stored joint draws as a file."""
    return serve(format)


@router.get("/v1/forecasts/{id}/tables/{name}.{suffix}", openapi_extra=PUBLIC, responses=FILES)
def download_table(
    request: Request, db: Database, forecast: Shown, name: TableName, format: BySuffix
) -> Response:
    """One of the forecast's tables as a file."""
    return get_table(request, db, forecast, name, format)


@router.get("/v1/forecasts/{id}/tables/{name}", openapi_extra=PUBLIC, responses=FILES)
def get_table(
    request: Request, db: Database, forecast: Shown, name: TableName, format: Negotiated
) -> Response:
    """Part of the forecast as flat rows. `Accept` or `format` chooses CSV or Parquet."""
    return _download(
        request, forecast, name, format, lambda: encode(flatten(read_document(db, forecast), name), format)
    )


def _download(
    request: Request, forecast: Shown, name: str, format: Format, content: Callable[[], bytes]
) -> Response:
    headers = {"Vary": "Accept"}
    if format != "json":
        headers["Content-Disposition"] = f'attachment; filename="{forecast.id}-{name}.{format}"'
    return view_response(request, forecast, MEDIA_TYPES[format], content, **headers)
