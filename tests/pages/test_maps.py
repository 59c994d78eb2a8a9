import json
import re

import numpy as np
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.features.maps.outlines import MOST_POINTS
from seatcast.features.maps.reading import read_map
from seatcast.platform.validation import validate
from tests import made_up

ELECTION = validate(Election, made_up.ELECTION)


def read(document, election=ELECTION, property=None):
    map, report = read_map(json.dumps(document).encode(), election, property)
    return {one.label: np.array(one.centre) for one in map.outlines}, map, report


def square(x, y, side=1):
    return [[x, y], [x + side, y], [x + side, y + side], [x, y + side], [x, y]]


def features(*shapes):
    listed = [
        {"type": "Feature", "properties": labels, "geometry": {"type": "Polygon", "coordinates": [ring]}}
        for labels, ring in shapes
    ]
    return {"type": "FeatureCollection", "features": listed}


@pytest.mark.parametrize(
    ("layout", "north", "east"),
    [
        ("odd-r", (0.5, -0.866), (1, 0)),
        ("even-r", (-0.5, -0.866), (1, 0)),
        ("odd-q", (0, -1), (0.866, 0.5)),
        ("even-q", (0, -1), (0.866, -0.5)),
    ],
)
def test_hexes_lie_as_their_layout_says(layout, north, east):
    hexes = {
        "1": {"n": "South", "q": 0, "r": -2},
        "2": {"n": "NORTH", "q": 0, "r": -1},
        "3": {"n": "East", "q": 1, "r": -2},
    }
    at, _, report = read({"layout": layout, "hexes": hexes})

    step = np.linalg.norm(at["East"] - at["South"])
    assert (report.property, report.matched) == ("n", 3)
    assert (at["NORTH"] - at["South"]) / step == pytest.approx(north, abs=0.02)
    assert (at["East"] - at["South"]) / step == pytest.approx(east, abs=0.02)


@pytest.mark.parametrize("west", [10, 179])
def test_degrees_are_projected_north_up_with_true_proportions_even_across_the_date_line(west):
    shapes = [
        ({"name": "South"}, square(west, 59)),
        ({"name": "North"}, square(west, 60)),
        ({"name": "Sea"}, square((west + 181) % 360 - 180, 59)),
    ]
    at, map, report = read(features(*shapes))

    assert at["North"][1] < at["South"][1]
    assert at["South"][0] < at["Sea"][0]
    assert map.width / map.height == pytest.approx(0.515, abs=0.01)
    assert (report.unmatched_shapes, report.districts_without_shape) == (["Sea"], ["East"])


def test_topojson_gives_the_map_of_the_same_geojson():
    arcs = [[[0, 1], [1, 0]], [[1, 1], [0, -1], [-1, 0], [0, 1]], [[1, 1], [0, 1], [-1, 0], [0, -1]]]
    # The border is walked forwards by one, and the other is walked backwards.
    districts = [
        {"type": "Polygon", "id": "South", "arcs": [[0, 1]]},
        {"type": "MultiPolygon", "id": "North", "arcs": [[[-3, -1]]]},
    ]
    objects = {
        "nation": {"type": "Polygon", "arcs": [[1, -3]]},
        "districts": {"type": "GeometryCollection", "geometries": districts},
    }
    topology = {
        "type": "Topology",
        "transform": {"scale": [2, 2], "translate": [5, 40]},
        "arcs": arcs,
        "objects": objects,
    }

    at, map, _ = read(topology)
    same, other, _ = read(
        features(({"name": "South"}, square(5, 40, 2)), ({"name": "North"}, square(5, 42, 2)))
    )

    assert (map.width, map.height) == (other.width, other.height)
    assert at["North"] == pytest.approx(same["North"], abs=150)


def test_a_detailed_coast_is_simplified_to_what_a_page_can_carry():
    turn = np.linspace(0, 2 * np.pi, 40_000)
    ring = (np.c_[np.cos(turn), np.sin(turn)] * (4 + 0.02 * np.sin(9000 * turn))[:, None]).round(5)

    _, map, _ = read(features(({"name": "North"}, ring.tolist())))

    assert 20 < len(re.findall(r"\d+", map.outlines[0].path)) / 2 <= MOST_POINTS


def test_two_properties_that_fit_and_differ_are_asked_about():
    document = features(
        ({"a": "North", "b": "South"}, square(0, 0)), ({"a": "South", "b": "North"}, square(0, 1))
    )

    with pytest.raises(InvalidInput, match="Both 'a' and 'b'"):
        read(document)
    at, _, _ = read(document, property="b")
    assert at["North"][1] < at["South"][1]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([1], "not a map"),
        ({"hexes": {}}, "layout"),
        ({"layout": "odd-r", "hexes": {"North": {"q": 1}}}, "lacks its 'r'"),
        ({"layout": "odd-r", "hexes": {"North": {"q": 1, "r": 1}, "South": {"q": 1, "r": 1}}}, "share a hex"),
        (features(({"name": "Elsewhere"}, square(0, 0))), "'Elsewhere'.*aliases"),
        (features(({"name": "North"}, [[0, "x"]])), "damaged"),
        (features(({"name": "North"}, [[0, 0]] * 5)), "no polygons"),
        ({"type": "Feature", "geometry": {"type": "Point", "coordinates": [0, 0]}}, "no polygons"),
    ],
)
def test_a_faulty_map_is_refused_with_its_cause(document, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(document)


def test_a_map_shows_at_once_survives_a_bad_upload_and_can_be_removed(sqlite_api, single_seats):
    path, chart = (
        f"/v1/elections/{single_seats['election']}/map",
        f"/v1/forecasts/{single_seats['id']}/charts/map.svg",
    )
    tiles = sqlite_api.get(chart).text
    shapes = features(*(({"label": f"WARD-{n:02}"}, square(n % 7, n // 7)) for n in range(40)))

    report = sqlite_api.expect(200, sqlite_api.put(path, json=shapes))
    assert sqlite_api.put(path, content="district,q,r").status_code == 422

    drawn = sqlite_api.get(chart).text
    assert (report["matched"], report["districts_without_shape"]) == (40, ["Ward 40"])
    assert drawn.count("data-place") == tiles.count("data-place") == 41
    assert (">Ward 40<" in drawn, ">Ward 39<" in drawn, ">Ward 39<" in tiles) == (True, False, True)
    assert sqlite_api.delete(path).status_code == 204
    assert sqlite_api.get(chart).text == tiles
