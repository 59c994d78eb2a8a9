"""From an uploaded file to the map that is stored, with a report on how its shapes were matched."""

from dataclasses import dataclass

import numpy as np
import orjson
import shapely

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.features.maps.formats import Format, read_layers
from seatcast.features.maps.matching import Gazetteer, best_match
from seatcast.features.maps.outlines import Map, fit, outline, to_plane
from seatcast.platform.problems import Refusal

MOST_BYTES = 2**26


@dataclass(frozen=True)
class MapReport:
    format: Format
    property: str
    """The one that names the districts. A hex's key is `key`."""
    matched: int
    unmatched_shapes: list[str]
    """They are drawn blank."""
    districts_without_shape: list[str]
    """They are drawn as tiles under the map."""


def read_map(content: bytes, election: Election, property: str | None) -> tuple[Map, MapReport]:
    if len(content) > MOST_BYTES:
        raise Refusal(413, f"The map is over the limit of {MOST_BYTES:,} bytes. Simplify it.")
    try:
        document = orjson.loads(content.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise InvalidInput(
            "body", f"This is not JSON in UTF-8: {error}. Send HexJSON, GeoJSON or TopoJSON."
        ) from None
    format, layers = read_layers(document)
    layers = {name: [one for one in layer if one.polygons] for name, layer in layers.items()}
    if not any(layers.values()):
        raise InvalidInput(
            "body", "The map has no polygons. Send the districts' outlines, not points or lines."
        )
    match = best_match(election, layers, property)
    features = layers[match.layer]
    shapes, width, height = fit(
        to_plane(np.array([shapely.MultiPolygon(one.polygons) for one in features]), format)
    )
    outlines = [
        outline(label, shape, [*feature.labels.values()])
        for label, shape, feature in zip(match.labels, shapes, features, strict=True)
    ]
    found = set(filter(None, match.places))
    missing = [place for place in Gazetteer(election, match.constituencies).places if place not in found]
    return Map(width, height, format == "hexjson", match.constituencies, outlines), MapReport(
        format=format,
        property=match.property,
        matched=len(found),
        unmatched_shapes=[
            label for label, place in zip(match.labels, match.places, strict=True) if not place
        ],
        districts_without_shape=[constituency or district for district, constituency in missing],
    )
