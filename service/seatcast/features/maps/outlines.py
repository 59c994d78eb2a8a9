"""A map as it is stored: projected, simplified, and in whole units with y running down."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from seatcast.engine.errors import InvalidInput

SIZE = 3000
# A page carries its map, at about three bytes a point.
MOST_POINTS = 11_000
# Projected maps that are no larger than this are drawn for a screen, with y running down.
LARGEST_SCREEN = 5000


@dataclass(frozen=True)
class Outline:
    label: str
    """What the file calls it. It is matched when it is drawn, so that it follows the election's aliases."""
    path: str
    """SVG path data."""
    centre: tuple[int, int]
    room: int
    """The radius of the largest circle inside it."""
    code: str | None = None
    """A few capitals, such as a state's, to print on it."""


@dataclass(frozen=True)
class Map:
    width: int
    height: int
    hexes: bool
    constituencies: bool
    outlines: list[Outline]


def to_plane(shapes: np.ndarray, format: str) -> np.ndarray:
    """Longitudes and latitudes go through Lambert's equal-area projection, centred on the map."""
    left, bottom, right, top = shapely.total_bounds(shapes)
    if format != "hexjson" and left >= -360 and right <= 360 and bottom >= -90 and top <= 90:
        centres = _on_sphere(shapely.get_coordinates(shapely.centroid(shapes)))
        up = centres.mean(axis=0) / np.linalg.norm(centres.mean(axis=0))
        east = np.array([-np.sin(turn := np.arctan2(up[1], up[0])), np.cos(turn), 0])
        axes = np.column_stack([east, np.cross(up, east)])

        def project(degrees: np.ndarray) -> np.ndarray:
            points = _on_sphere(degrees)
            return points @ axes * np.sqrt(2 / (1 + points @ up).clip(1e-6))[:, None]

        shapes = shapely.transform(shapes, project)
    elif format != "hexjson" and max(abs(left), right, abs(bottom), top) <= LARGEST_SCREEN:
        return shapes
    return shapely.transform(shapes, lambda points: points * (1, -1))


def fit(shapes: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The shapes with few enough points, in a box of this width and height."""
    left, top, right, bottom = shapely.total_bounds(shapes)
    if not 0 < min(right - left, bottom - top) <= max(right - left, bottom - top) < np.inf:
        raise InvalidInput("body", "The map's shapes have no area. Send polygons.")
    scale = SIZE / max(right - left, bottom - top)
    whole = shapely.transform(shapes, lambda points: (points - (left, top)) * scale)
    # A city's districts are tiny, and must keep their shape for those who zoom in.
    finest, shapes = np.sqrt(shapely.area(whole)) / 6, whole
    for tolerance in 1.5 ** np.arange(10):
        shapes = np.array(list(map(_simplified, shapes, np.minimum(tolerance, finest))))
        if shapely.get_num_coordinates(shapes).sum() <= max(MOST_POINTS, 7 * len(shapes)):
            break
    return shapes, round((right - left) * scale), round((bottom - top) * scale)


def outline(label: str, shape: shapely.MultiPolygon, labels: Sequence[str]) -> Outline:
    radius = shapely.maximum_inscribed_circle(max(shape.geoms, key=lambda part: part.area), 2)
    x, y = map(round, radius.coords[0])
    code = next((text for text in labels if text.isupper() and len(text) <= 4), None)
    rings = shapely.get_rings(shapely.get_parts(shape))
    return Outline(label, "".join(map(_path, rings)), (x, y), round(radius.length), code)


def _simplified(shape: shapely.MultiPolygon, tolerance: float) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shape)
    areas = shapely.area(parts)
    return shapely.MultiPolygon(
        list(shapely.simplify(parts[areas >= min(9 * tolerance**2, areas.max())], tolerance))
    )


def _path(ring: shapely.LinearRing) -> str:
    points = np.rint(ring.coords).astype(int)[:-1]
    steps = " ".join(f"{x} {y}" for x, y in np.diff(points, axis=0).tolist())
    return f"M{points[0, 0]} {points[0, 1]}l{steps}z".replace(" -", "-")


def _on_sphere(degrees: np.ndarray) -> np.ndarray:
    longitude, latitude = np.radians(degrees).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
