"""Shifts and outside estimates, through the service. One made-up election serves all, so that few kernels compile."""

import datetime

import numpy as np
import pytest

from tests.running import until
from tests.small import by_id

IDS = [f"D{number}" for number in range(24)]
LEADS = dict(zip(IDS, np.tile(np.linspace(-11, 11, 12), 2).tolist(), strict=True))
ELECTION = {
    "date": "2020-03-08",
    "rules": "plurality",
    "parties": ["A", "B", "C"],
    "districts": [
        {
            "id": id,
            "seats": 1,
            "region": "East" if number < 12 else "West",
            "votes": {"A": 4500 + 100 * LEADS[id], "B": 4500 - 100 * LEADS[id], "C": 1000},
            "standing": ["A", "B", "C", *["Ann Wright"] * (id == "D5")],
        }
        for number, id in enumerate(IDS)
    ],
}
POLL = {
    "pollster": "P",
    "end_date": "2020-03-04",
    "sample_size": 600,
    "percent": {"A": 45, "B": 45, "C": 9.5},
}
OPTIONS = {"model": "dirichlet", "draws": 4000}
SHIFT = {"source": "Our <b>desk</b>", "areas": ["west"], "points": {"a": 5, "B": -5}, "sd": 3}
EXIT_POLL = {"source": "Exit poll", "seats": {"A": 16, "B": 8}, "sd": 0.7}


class Stored:
    def __init__(self, api, election=ELECTION):
        self.api, self.id = api, api.put_election(election, [POLL])
        self.url = f"/v1/elections/{self.id}"

    def put(self, estimate, status=201, name="one", **options):
        body = {"content": estimate} if isinstance(estimate, str) else {"json": estimate}
        return self.api.expect(status, self.api.put(f"{self.url}/estimates/{name}", params=options, **body))

    def forecast(self, **options):
        return self.api.forecast(self.id, **OPTIONS, **options)

    def declare(self, ids):
        """Just as last time."""
        rows = "".join(f"{id},{4500 + 100 * LEADS[id]:.0f},{4500 - 100 * LEADS[id]:.0f},1000\n" for id in ids)
        self.api.expect(200, self.api.put(f"{self.url}/results", content=f"district,A,B,C\n{rows}"))


@pytest.fixture
def election(sqlite_api):
    return Stored(sqlite_api)


@pytest.fixture(scope="module")
def plain(sqlite_api):
    return Stored(sqlite_api).forecast()


def shares(forecast, party="A"):
    return {one["id"]: by_id(one["parties"]).get(party, {}).get("percent") for one in forecast["districts"]}


def moved(forecast, before, ids):
    return np.array([shares(forecast)[id]["mean"] - shares(before)[id]["mean"] for id in ids])


def of_the_polled(forecast):
    """A's share without the unpolled, whose figures an estimate does set."""
    percent = {party["id"]: party["percent"] for party in forecast["parties"]}
    return {key: 100 * one / sum(percent[id]["mean"] for id in "ABC") for key, one in percent["A"].items()}


def width(estimate):
    return estimate["high"] - estimate["low"]


def test_a_shift_moves_its_districts_and_widens_them_and_the_page_says_so(election, plain):
    election.put(SHIFT)
    forecast = election.forecast()

    assert moved(forecast, plain, IDS[12:]) == pytest.approx(5, abs=0.25)
    assert moved(forecast, plain, IDS[:12]) == pytest.approx(0, abs=1e-3)
    assert width(shares(forecast)["D18"]) > width(shares(plain)["D18"]) + 1
    assert forecast["parties"][0]["percent"]["mean"] - plain["parties"][0]["percent"][
        "mean"
    ] == pytest.approx(2.5, abs=0.15)
    assert [(one["kind"], one["points"]) for one in forecast["estimates"]] == [("shift", {"A": 5, "B": -5})]
    page = election.api.get(f"/forecasts/{forecast['id']}").text
    assert "A +5 and B −5 (Our &lt;b&gt;desk&lt;/b&gt;)" in page
    assert "<b>desk" not in page
    assert election.forecast(estimates=[])["parties"] == plain["parties"]


@pytest.mark.slow
def test_results_take_back_a_shift_that_they_refute(election, plain):
    election.declare(IDS[12:22])
    without = election.forecast()
    election.put(SHIFT)
    forecast = election.forecast()

    assert moved(forecast, without, IDS[12:22]) == pytest.approx(0, abs=1e-3)
    assert moved(forecast, without, IDS[22:]) == pytest.approx(0, abs=1)


def test_an_estimate_for_all_districts_gives_the_pattern_and_leaves_the_totals_to_the_polls(election, plain):
    local = dict(zip(IDS, [4, -4] * 12, strict=True))
    rows = "".join(
        f"{id},{50 + LEADS[id] + local[id]:.1f},{40 - LEADS[id] - local[id]:.1f},9.5\n" for id in IDS
    )
    election.put(f"district,A,B,C\n{rows}", sd=1, source="An MRP")
    forecast = election.forecast()

    at_the_polls_level = [45 + LEADS[id] + local[id] for id in IDS]
    assert [shares(forecast)[id]["mean"] for id in IDS] == pytest.approx(at_the_polls_level, abs=1.5)
    assert of_the_polled(forecast) == pytest.approx(of_the_polled(plain), abs=0.05)
    assert width(shares(forecast)["D6"]) < width(shares(plain)["D6"])

    election.put(f"district,A,B,C\n{rows}", 200, sd=20)
    assert moved(election.forecast(), plain, IDS) == pytest.approx(0, abs=1)


@pytest.mark.parametrize("name", ["Ann Wright", "Other"])
def test_a_pattern_moves_the_unpolled_to_their_figures_however_little_the_polls_leave(election, plain, name):
    percent = {id: {"A": 45 + LEADS[id], "B": 45 - LEADS[id], "C": 10} for id in IDS}
    election.put({"percent": percent | {"D5": {"A": 28, "B": 22, "C": 2, name: 48}}, "sd": 2})
    forecast = election.forecast()

    assert forecast["estimates"][0]["pattern_only"]
    assert shares(forecast, "Ann Wright")["D5"]["mean"] == pytest.approx(48, abs=3)
    assert shares(forecast)["D5"]["mean"] == pytest.approx(28, abs=3)
    leads = [
        one["parties"][0]["percent"]["mean"] / one["parties"][1]["percent"]["mean"]
        for one in (forecast, plain)
    ]
    assert leads[0] == pytest.approx(leads[1], abs=0.002)


def test_an_estimate_of_one_seat_can_make_a_newcomer_the_favourite(election, plain):
    election.put({"percent": {"d5": {"ann wright": 50}}, "sd": 4})
    forecast = election.forecast()

    newcomer = by_id(by_id(forecast["districts"])["D5"]["parties"])["Ann Wright"]
    assert newcomer["p_win"] > 0.7
    assert width(newcomer["percent"]) > 6
    assert moved(forecast, plain, IDS[6:]) == pytest.approx(0, abs=1e-3)


@pytest.mark.slow
def test_an_exit_poll_is_weighed_against_the_polls_and_gives_way_to_the_count(election, plain):
    election.put("party,seats\nA,16\nB,8\nTotal,24\n", sd=0.7)
    before, after = (one["parties"][0] for one in (plain, election.forecast()))

    assert 15 < after["seats"]["mean"] < 16.2
    assert width(after["seats"]) <= width(before["seats"]) / 2
    assert after["percent"]["mean"] > before["percent"]["mean"] + 1

    election.declare(IDS[1:-1])
    night = election.forecast()
    assert night["parties"][0]["seats"]["mean"] == pytest.approx(12, abs=0.1)
    assert shares(night)["D6"]["low"] == shares(night)["D6"]["high"] == pytest.approx(46)


@pytest.mark.slow
def test_fixed_shares_are_not_pulled_towards_an_exit_poll(election):
    election.put(EXIT_POLL)
    request = {"election": election.id, "model": {"type": "fixed", "percent": POLL["percent"]}, "draws": 100}
    assert "estimates" not in election.api.run("/v1/forecasts", request)


def test_an_embargo_hides_an_estimate_until_it_ends_and_can_take_one_back(newsroom):
    election = Stored(newsroom.api, ELECTION | {"date": None})
    election.api.put(
        f"{election.url}/publishing", json={"public": True, "refresh": OPTIONS | {"quiet_seconds": 0}}
    )

    def public():
        return newsroom.keyless.get(f"{election.url}/forecasts/latest")

    def ahead(seconds):
        return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds)).isoformat()

    election.put(SHIFT | {"source": "Hush", "published": ahead(3600)})
    election.put(SHIFT | {"source": "Hush"}, 200)
    until(lambda: "under embargo" in public().text, 200)
    assert "Hush" not in public().text

    election.put(SHIFT | {"source": "Hush", "published": ahead(2)}, 200)
    leaked = until(lambda: "Hush" in (answer := public()).text and answer.json(), 200)

    election.put(SHIFT | {"source": "Hush", "published": ahead(3600)}, 200)
    assert newsroom.keyless.get(f"/v1/forecasts/{leaked['id']}").status_code == 401


def test_a_forecast_of_an_earlier_day_does_not_see_it(election):
    election.put(SHIFT | {"published": "2020-03-07"})
    forecast = election.forecast(as_of="2020-03-06")

    assert "estimates" not in forecast
    assert "estimate_published_later" in [notice["code"] for notice in forecast["notices"]]


def test_it_outlives_the_declaration_and_can_be_read_deleted_and_brought_back(api):
    election = Stored(api)
    election.put("party,seats,low,high\nA,16,14,19\nB,8,5,10\n")
    api.expect(200, api.put(election.url, json=ELECTION))
    [stored] = api.get(f"{election.url}/estimates").json()["items"]
    assert stored == {
        "name": "one",
        "source": "one",
        "seats": {"A": 16, "B": 8},
        "sd": {"A": 1.52, "B": 1.52},
    }
    election.put(stored, 200)

    assert api.delete(f"{election.url}/estimates/one").status_code == 204
    assert api.get(f"{election.url}/estimates/one").status_code == 404
    api.expect(200, api.post(api.get(f"{election.url}/log").json()["items"][0]["undo"]))
    assert api.get(f"{election.url}/estimates/one").json() == stored


@pytest.mark.parametrize(
    ("estimate", "said"),
    [
        ({"source": "S"}, "Give one of"),
        (SHIFT | {"areas": ["Wset"]}, "Did you mean 'West'?"),
        (SHIFT | {"points": {"Ann Wright": 5}}, "declared or nominated first"),
        ({"points": {"A": 5}}, "`areas`"),
        ({"seats": {"A": 16}}, "usually misses"),
        (EXIT_POLL | {"seats": {"A": 160, "B": 80}}, "more than the house's 24"),
        ({"percent": {"D1": {"A": 0.5, "B": 0.4}}}, "fractions"),
        ("district,A,B\nD1,70,60\nD2,40,50\n", "add up to 130"),
    ],
)
def test_a_faulty_estimate_is_refused_with_its_cause(election, estimate, said):
    assert said in election.put(estimate, 422)["detail"]
    assert election.api.get(f"{election.url}/estimates").json()["items"] == []
