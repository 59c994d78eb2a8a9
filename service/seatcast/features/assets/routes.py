from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Request, Response
from sqlalchemy.orm import Session

from seatcast.features.assets import store
from seatcast.features.assets.kinds import AssetName, media_type_of
from seatcast.features.elections import store as elections
from seatcast.features.uploads.receiving import Received
from seatcast.platform.web.access import PUBLIC, WRITE
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Content, Reader
from seatcast.platform.web.responses import MAX_AGE
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Publishing")
PATH = "/v1/elections/{id}/assets/{name}"
FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
# An SVG that is opened by itself must run nothing.
INERT = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Asset:
    url: str
    media_type: str


@router.put(PATH, openapi_extra=WRITE | {"requestBody": {"required": True, "content": FILE}})
def put_asset(id: str, name: AssetName, upload: Received, db: Database) -> Asset:
    """A logo, font or preview image for the election's pages, of up to 2 MiB."""
    media_type = media_type_of(name, upload.content)
    store.put(db, elections.lock(db, id), name, media_type, upload.content)
    return Asset(link(f"/v1/elections/{quote(id)}/assets/{name}"), media_type)


@router.get(PATH, openapi_extra=PUBLIC, response_class=Response, responses={200: {"content": FILE}})
async def get_asset(
    request: Request,
    reader: Reader,
    id: str,
    name: AssetName,
    version: Annotated[
        str | None, Query(description="Ignored. Pages add it, so that no cache has an old file.")
    ] = None,
) -> Response:
    row = await reader.recent.get(store.find, id, name, reader.private)

    def make(db: Session) -> Content:
        stored = store.find(db, id, name)
        return Content(stored.content, stored.media_type, INERT)

    return (await reader.content(reader.pages, ("asset", row.digest), make)).response(request, MAX_AGE)


@router.delete(PATH, openapi_extra=WRITE, status_code=204)
def delete_asset(id: str, name: AssetName, db: Database) -> None:
    store.remove(db, elections.lock(db, id), name)
