"""The shapes in a map file, each with the labels that might name its district."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import shapely
from shapely.errors import ShapelyError

from seatcast.engine.errors import InvalidInput, unknown

Format = Literal["hexjson", "geojson", "topojson"]
LAYOUTS = ("odd-r", "even-r", "odd-q", "even-q")
MOST_SHAPES = 20_000
# Arcs can be used again and again, so a small file could unfold into any number of points.
MOST_POINTS = 10_000_000
AREAS = ("Polygon", "MultiPolygon")


@dataclass(frozen=True)
class Feature:
    labels: dict[str, str]
    """By property. The feature's own id, or a hex's key, is `id`."""
    polygons: list[shapely.Polygon]


def read_layers(document: Any) -> tuple[Format, dict[str, list[Feature]]]:
    """The features by layer. Only TopoJSON has several."""
    kind = document.get("type") if isinstance(document, dict) else None
    try:
        if kind == "Topology":
            return "topojson", _topology(document)
        if kind in ("FeatureCollection", "Feature"):
            features = _few(document["features"] if kind == "FeatureCollection" else [document])
            return "geojson", {"": [_feature(one, _polygons(one["geometry"])) for one in features]}
        if isinstance(document, dict) and "hexes" in document:
            return "hexjson", {"": list(_hexes(document))}
    except InvalidInput:
        raise
    except KeyError as error:
        raise InvalidInput(
            "body", f"A part of this map lacks its {str(error)[:50]}. Export it again."
        ) from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError, ShapelyError):
        raise InvalidInput("body", "A shape in this map is damaged. Export it again.") from None
    raise InvalidInput(
        "body", "This is not a map. Send HexJSON with `hexes`, a GeoJSON `FeatureCollection` or a `Topology`."
    )


def _few(shapes: Any) -> Any:
    if len(shapes) > MOST_SHAPES:
        raise InvalidInput("body", f"The map has over {MOST_SHAPES:,} shapes. Merge them into districts.")
    return shapes


def _feature(given: Mapping[str, Any], polygons: list[shapely.Polygon]) -> Feature:
    labels = {"id": given.get("id"), **(given.get("properties") or {})}
    texts = {
        name: str(int(value) if isinstance(value, float) and value.is_integer() else value)[:300]
        for name, value in labels.items()
        if type(value) in (str, int, float)
    }
    return Feature(texts, [polygon for polygon in polygons if polygon.area])


def _polygons(geometry: Mapping[str, Any] | None) -> list[shapely.Polygon]:
    if geometry and geometry["type"] == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    if not geometry or geometry["type"] not in AREAS:
        return []
    parts = geometry["coordinates"] if geometry["type"] == "MultiPolygon" else [geometry["coordinates"]]
    return [_polygon([np.array(ring, float)[:, :2] for ring in rings]) for rings in parts if rings]


def _polygon(rings: list[np.ndarray]) -> shapely.Polygon:
    """Simplifying leaves some rings with no area, which are dropped."""
    if not all(np.isfinite(ring).all() for ring in rings):
        raise ValueError
    shell, *holes = rings
    return shapely.Polygon(shell if len(shell) > 3 else None, [hole for hole in holes if len(hole) > 3])


def _hexes(document: Mapping[str, Any]) -> Iterator[Feature]:
    if (layout := document.get("layout")) not in LAYOUTS:
        raise unknown("layout", "layout", str(layout), LAYOUTS)
    in_rows, shifted = layout.endswith("r"), int(layout.startswith("odd"))
    angles = np.radians(np.arange(6) * 60 + 30 * in_rows)
    corners = np.column_stack([np.cos(angles), np.sin(angles)])
    taken: dict[tuple[int, int], str] = {}
    for key, cell in _few(document["hexes"]).items():
        q, r = int(cell["q"]), int(cell["r"])
        if taken.setdefault((q, r), key) != key:
            raise InvalidInput("hexes", f"{taken[q, r][:100]!r} and {key[:100]!r} share a hex. Move one.")
        if in_rows:
            centre = (math.sqrt(3) * (q + (r % 2 == shifted) / 2), 1.5 * r)
        else:
            centre = (1.5 * q, math.sqrt(3) * (r - (q % 2 == shifted) / 2))
        others = {name: value for name, value in cell.items() if name not in ("q", "r")}
        yield _feature({"properties": others | {"key": key}}, [shapely.Polygon(corners + centre)])


def _topology(document: Mapping[str, Any]) -> dict[str, list[Feature]]:
    arcs = [np.array(arc, float)[:, :2] for arc in document["arcs"]]
    if transform := document.get("transform"):
        arcs = [arc.cumsum(axis=0) * transform["scale"] + transform["translate"] for arc in arcs]
    points = 0

    def ring(indices: list[int]) -> np.ndarray:
        nonlocal points
        pieces = [arcs[index] if index >= 0 else arcs[~index][::-1] for index in indices]
        if (points := points + sum(map(len, pieces))) > MOST_POINTS:
            raise InvalidInput("body", f"The map has over {MOST_POINTS:,} points. Simplify it.")
        return np.concatenate(pieces)

    def polygons(geometry: Mapping[str, Any]) -> list[shapely.Polygon]:
        if geometry["type"] not in AREAS:
            return []
        parts = geometry["arcs"] if geometry["type"] == "MultiPolygon" else [geometry["arcs"]]
        return [_polygon(list(map(ring, rings))) for rings in parts if rings]

    return {
        name: [_feature(one, polygons(one)) for one in _few(layer.get("geometries", [layer]))]
        for name, layer in document["objects"].items()
    }
