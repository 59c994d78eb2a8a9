from typing import Annotated

from fastapi import Query, Request, Response

from seatcast.features.assets import store as assets
from seatcast.features.elections import store as elections
from seatcast.features.maps import store
from seatcast.features.maps.outlines import Map
from seatcast.features.maps.reading import MapReport, read_map
from seatcast.features.uploads.receiving import Received
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router

router = feature_router("Publishing")
PATH = "/v1/elections/{id}/map"
EXAMPLE = {"layout": "odd-r", "hexes": {"North": {"q": 0, "r": 1}, "South": {"q": 0, "r": 0}}}
BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}, "example": EXAMPLE}}}


@router.put(PATH, openapi_extra=WRITE | {"requestBody": BODY})
def put_map(
    id: str,
    request: Request,
    upload: Received,
    db: Database,
    property: Annotated[
        str | None, Query(description="The one that names the districts. By default, the best fit.")
    ] = None,
) -> MapReport:
    """HexJSON, GeoJSON or TopoJSON. Shapes are matched by a district's id, name or alias."""
    # Reading takes too long to do under the election's lock.
    with request.app.state.storage.transaction() as earlier:
        election = elections.definition(elections.find(earlier, id))
    map, report = read_map(upload.content, election, property)
    store.save(db, elections.lock(db, id), map)
    return report


@router.get(PATH, openapi_extra=READ, response_model=Map)
def get_map(id: str, db: Database) -> Response:
    """The map as it is drawn: projected and simplified."""
    return json_response(store.load(db, id))


@router.delete(PATH, openapi_extra=WRITE, status_code=204)
def delete_map(id: str, db: Database) -> None:
    """Pages go back to a layout by region."""
    assets.remove(db, elections.lock(db, id), store.ASSET)
