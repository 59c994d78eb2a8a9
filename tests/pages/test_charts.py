import re
import struct
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from seatcast.engine.declared.election import Election
from seatcast.pages.charts.hemicycle import lay_out_seats
from seatcast.pages.charts.lines import LABEL_GAP, spread_out
from seatcast.pages.colours import fill_in
from seatcast.pages.document import Document
from seatcast.pages.gallery import ChartName, draw
from seatcast.pages.subject import Subject
from seatcast.platform.validation import validate
from tests import made_up

NAMES = [
    name for name in get_args(ChartName) if name not in ("tally", "swing", "runoff", "rounds", "preferred")
]
SVG = "{http://www.w3.org/2000/svg}"


def chart(api, forecast, file, status=200):
    response = api.get(f"/v1/forecasts/{forecast['id']}/charts/{file}")
    assert response.status_code == status, response.text
    return response


@pytest.mark.parametrize("name", NAMES)
def test_each_chart_comes_in_party_colours_with_alt_text_and_data(sqlite_api, forecast, name):
    svg, png, data, table = (
        chart(sqlite_api, forecast, f"{name}.{kind}") for kind in ("svg", "png", "json", "csv")
    )

    picture = ElementTree.fromstring(svg.content)
    assert (svg.headers["content-type"], png.headers["content-type"]) == ("image/svg+xml", "image/png")
    assert "#c0392b" in svg.text
    assert picture.find(f"{SVG}desc").text == picture.get("aria-label") == data.json()["alt"]
    assert ("Left" if name == "needle" else "Blue") in data.json()["alt"]
    assert struct.unpack(">2I", png.content[16:24]) == (
        2 * int(picture.get("width")),
        2 * int(picture.get("height")),
    )
    assert len(table.text.splitlines()) - 1 == len(data.json()["rows"]) > 0


@pytest.mark.parametrize("name", NAMES)
def test_awkward_names_stay_text_in_a_chart_and_its_data(sqlite_api, awkward, name):
    picture = ElementTree.fromstring(chart(sqlite_api, awkward, f"{name}.svg?width=1600").content)

    tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
    assert tags <= {"svg", "g", "title", "desc", "text", "tspan", "rect", "line", "path"}
    assert not [key for element in picture.iter() for key in element.attrib if key.startswith("on")]
    labels = " ".join(label.text for label in picture.iter(f"{SVG}text"))
    assert made_up.AWKWARD["Left" if name == "needle" else "Red"] in labels
    assert '"=' not in chart(sqlite_api, awkward, f"{name}.csv").text.replace('""', "")


def test_the_hemicycle_is_a_stored_draw_near_the_mean_with_a_dot_for_each_seat(sqlite_api, forecast):
    draws = sqlite_api.get(f"/v1/forecasts/{forecast['id']}/draws").json()
    rows = chart(sqlite_api, forecast, "hemicycle.json").json()["rows"]
    picture = ElementTree.fromstring(chart(sqlite_api, forecast, "hemicycle.svg").content)

    seats = draws["seats"][rows[0]["draw"]]
    dots = {
        path[0].text.split(":")[0]: path.get("d").count("M")
        for path in picture.iter(f"{SVG}path")
        if len(path)
    }
    assert (
        dots
        == {row["id"]: row["seats"] for row in rows}
        == {party: count for party, count in zip(draws["parties"], seats, strict=True) if count}
    )
    assert np.abs(seats - np.mean(draws["seats"], axis=0)).max() < 1


def test_the_majority_line_parts_the_counts_that_reach_it_from_those_that_do_not(sqlite_api, forecast):
    picture = ElementTree.fromstring(chart(sqlite_api, forecast, "seats.svg?party=Left").content)

    labels = {label.text: float(label.get("x")) for label in picture.iter(f"{SVG}text")}
    [line] = [line for line in picture.iter(f"{SVG}line") if line.get("stroke-dasharray") != "none"]
    assert {"Left", "Majority: 16"} <= labels.keys()
    assert "Blue" not in labels
    ticks = {int(text): x for text, x in labels.items() if text.isdigit()}
    assert np.interp(float(line.get("x1")), [*ticks.values()], [*ticks]) == pytest.approx(15.5, abs=0.01)


def test_a_wide_distribution_is_pooled_into_bars_of_which_none_lies_across_the_line(sqlite_api, united):
    picture = ElementTree.fromstring(chart(sqlite_api, united, "seats.svg?party=Union&width=320").content)

    [line] = [line for line in picture.iter(f"{SVG}line") if line.get("stroke-dasharray") != "none"]
    paths = "".join(path.get("d") for path in picture.iter(f"{SVG}path"))
    lefts, rights = np.array(re.findall(r"M([\d.]+) [^H]*H([\d.]+)", paths), float).T
    assert (rights - lefts).min() > 3
    assert lefts.min() < float(line.get("x1")) < rights.max()
    assert ((lefts < float(line.get("x1"))) == (rights < float(line.get("x1")))).all()


def test_the_hemicycle_and_the_history_keep_to_the_leaders_median_seats(sqlite_api, united):
    question = {"ask": [{"parties": ["Union"], "majority": True}]}
    majority = sqlite_api.post(f"/v1/forecasts/{united['id']}/queries", json=question).json()["probability"]
    draws = sqlite_api.get(f"/v1/forecasts/{united['id']}/draws").json()
    seats = dict(zip(draws["parties"], np.transpose(draws["seats"]), strict=True))
    union, blue = (
        int(np.quantile(own, 0.5, method="inverted_cdf"))
        for own in (seats["Red"] + seats["Green"], seats["Blue"])
    )

    hemicycle, history = (
        chart(sqlite_api, united, f"{name}.json").json() for name in ("hemicycle", "history")
    )

    # With Gold in the house the two medians may not fit, and then no draw can have both.
    misses = abs(seats["Red"] + seats["Green"] - union) + abs(seats["Blue"] - blue)
    same_story = (seats["Gold"] > 0) == (united["parties"][3]["seats"]["median"] > 0)
    shown = hemicycle["rows"][0]["draw"]
    assert (same_story[shown], misses[shown]) == (True, misses[same_story].min())
    assert f"Union from {union} to {union}; Blue from {blue} to {blue}" in history["alt"]
    assert history["rows"][0]["p_majority"] == pytest.approx(majority)


def test_a_chart_file_is_in_the_readers_language(sqlite_api, night):
    assert ">Mehrheit ab 21<" in chart(sqlite_api, night, "tally.svg?language=de").text
    assert len({chart(sqlite_api, night, f"tally.png?language={tag}").content for tag in ("en", "de")}) == 2


def test_the_trend_carries_its_polls(sqlite_api, forecast):
    rows = chart(sqlite_api, forecast, "trend.json?party=Red").json()["rows"]

    assert [row["percent"] for row in rows if row["kind"] == "poll"] == [39, 38, 37]
    assert [row["percent"] for row in rows if row["kind"] == "trend"] == forecast["trend"]["parties"][0][
        "mean"
    ]


def test_a_model_with_no_trend_shows_its_shares_and_a_lone_forecast_its_history(sqlite_api):
    model = {"type": "fixed", "percent": {"Red": 40, "Blue": 40, "Green": 14, "Gold": 6}}
    forecast = sqlite_api.forecast(made_up.ELECTION, model=model, draws=1000)

    assert chart(sqlite_api, forecast, "trend.json").json()["title"] == "Share of the vote"
    assert "What-if" in chart(sqlite_api, forecast, "history.svg").text


def test_a_surveys_periods_are_its_trend(forecast):
    def period(label, red):
        parties = [
            {"id": id, "percent": {"mean": mean, "median": mean, "low": mean - 3, "high": mean + 3}}
            for id, mean in (("Red", red), ("Blue", 95 - red), ("others", 5))
        ]
        return {
            "period": label,
            "respondents": 9,
            "parties": parties,
            "raw_percent": {"Red": 70, "Blue": 30, "others": 0},
        }

    periods = [period("May", 40) | {"raw_percent": None}, period("June", 50)]
    document = validate(Document, forecast | {"periods": periods})
    subject = Subject(document, validate(Election, made_up.ELECTION), draws=None, history=[])

    drawn = draw("trend", subject, 600)

    assert drawn.alt.endswith("May to June: Red from 40% to 50%; Blue from 55% to 45%.")
    assert {"May", "June"} <= {label.text for label in drawn.drawing.root.iter("text")}
    assert [row["raw_percent"] for row in drawn.rows] == [None, 70, None, 30]


def test_single_seats_are_a_square_each(sqlite_api, single_seats):
    picture = ElementTree.fromstring(chart(sqlite_api, single_seats, "districts.svg").content)

    tips = [square[0].text for square in picture.iter(f"{SVG}rect") if len(square)]
    assert len(tips) == 41
    assert "Ward 0: Blue, >99%" in tips


@pytest.mark.parametrize("file", ["pie.svg", "seats.gif", "seats.svg?width=10", "seats.svg?party=Pink"])
def test_an_unknown_chart_or_option_is_refused(sqlite_api, forecast, file):
    chart(sqlite_api, forecast, file, 422)


@pytest.mark.parametrize("house", [2, 3, 7, 24, 100, 350, 650, 2000])
def test_no_two_seats_overlap(house):
    angles, radii, dot = lay_out_seats(house)

    assert len(angles) == house
    assert pdist(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])).min() > 2 * dot


def test_labels_keep_their_order_and_their_distance():
    placed = spread_out(np.array([100.0, 12, 101, 11, 199, 99]), 10, 200)

    assert placed.argsort().tolist() == [3, 1, 5, 0, 2, 4]
    assert np.diff(np.sort(placed)).min() >= LABEL_GAP
    assert 10 <= placed.min() < placed.max() <= 200


def test_a_spare_colour_is_never_one_that_a_party_has():
    colours = fill_in([None, "#2f6db5", None, "#c43"])

    assert colours[1::2] == ["#2f6db5", "#c43"]
    assert colours[0] != colours[2]
    assert not {"#2f6db5", "#d1452f"} & set(colours[::2])


@pytest.mark.parametrize("view", ["charts/seats.svg?width=400&party=Red", "tables/parties.csv"])
def test_a_lasting_address_leads_to_the_latest_forecast(sqlite_api, forecast, view):
    answer = sqlite_api.get(f"/v1/elections/{forecast['election']}/forecasts/latest/{view}")

    assert (answer.status_code, answer.headers["location"]) == (307, f"/v1/forecasts/{forecast['id']}/{view}")
