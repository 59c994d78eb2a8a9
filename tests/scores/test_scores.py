import numpy as np
import pytest

ELECTION = {
    "rules": "plurality",
    "parties": ["A", {"id": "B", "aliases": ["b-party"]}, "C"],
    "groups": {"Left": ["B", "C"]},
    "districts": [
        {"id": "North", "seats": 1, "votes": {"A": 4500, "B": 4400, "C": 1000, "Jo Local": 1}},
        {"id": "South", "seats": 1, "votes": {"A": 4300, "B": 4600, "C": 1000}},
        {"id": "West", "seats": 1, "votes": {"A": 8000, "B": 1500, "C": 400}},
    ],
}
POLL = {"end_date": "2026-09-01", "sample_size": 1000, "percent": {"A": 55, "B": 35, "C": 8}}


@pytest.fixture(scope="module")
def forecast(sqlite_api):
    return sqlite_api.forecast(ELECTION, polls=[POLL], as_of="2026-09-10", draws=2000)


@pytest.fixture
def score(sqlite_api, forecast):
    def post(status=200, **actual):
        return sqlite_api.expect(
            status, sqlite_api.post(f"/v1/forecasts/{forecast['id']}/scores", json=actual)
        )

    return post


def test_share_scores_follow_from_the_stored_draws(sqlite_api, forecast, score):
    draws = sqlite_api.get(f"/v1/forecasts/{forecast['id']}/draws").json()
    a, b = np.array(draws["percent"]).T[:2]
    scores = score(percent={"A": 54, "b-party": 20, "Others": 26})

    def crps(values, actual):
        return np.abs(values - actual).mean() - np.abs(values[:, None] - values).mean() / 2

    assert scores["unit"] == "percent"
    assert scores["mae"] == pytest.approx((abs(a.mean() - 54) + abs(b.mean() - 20)) / 2, abs=1e-3)
    assert scores["crps"] == pytest.approx((crps(a, 54) + crps(b, 20)) / 2, abs=1e-3)
    assert scores["coverage"] == 0.5
    assert scores["performance_rate"] is scores["brier"] is None


def test_seats_alone_are_scored_in_seats(forecast, score):
    odds = forecast["parties"][0]["seats"]
    scores = score(seats={"A": 2})
    below = np.cumsum(odds["distribution"])
    assert scores["unit"] == "seats"
    assert scores["performance_rate"] == odds["distribution"][2]
    assert scores["mae"] == pytest.approx(abs(odds["mean"] - 2))
    assert scores["crps"] == pytest.approx(((below - (np.arange(len(below)) >= 2)) ** 2).sum())


def test_more_seats_than_were_thought_possible_score_nothing(score):
    assert score(seats={"Jo Local": 1})["performance_rate"] == 0
    assert score(seats={"C": 3})["seats"]["parties"][0]["probability"] == 0


def test_a_group_is_scored_as_the_sum_of_its_members(forecast, score):
    _, b, c = forecast["parties"][:3]
    scores = score(seats={"A": 2, "Left": 1}, percent={"Left": 45})
    assert [party["id"] for party in scores["seats"]["parties"]] == ["A", "Left"]
    assert scores["seats"]["parties"][1]["mean"] == pytest.approx(b["seats"]["mean"] + c["seats"]["mean"])
    assert scores["mae"] == pytest.approx(abs(b["percent"]["mean"] + c["percent"]["mean"] - 45), abs=1e-3)


def test_brier_adds_over_parties_and_averages_over_districts(forecast, score):
    north, _, west = (
        {party["id"]: party["p_win"] for party in row["parties"]} for row in forecast["districts"]
    )
    in_north = sum((chance - (party == "B")) ** 2 for party, chance in north.items())
    unforeseen = 1 + sum(chance**2 for chance in west.values())
    scores = score(winners={"north": "B", "West": "others"})
    assert scores["brier"] == pytest.approx((in_north + unforeseen) / 2)
    assert scores["winners"]["districts"][1]["favourite"] == "A"
    assert scores["mae"] is None


@pytest.mark.parametrize(
    ("actual", "named"),
    [
        ({}, "seats"),
        ({"seats": {"Z": 1}}, "seats.Z"),
        ({"seats": {"others": 1}}, "seats"),
        ({"seats": {"A": 2, "B": 1, "others": 1}}, "at most 3"),
        ({"seats": {"B": 1, "b-party": 1}}, "second time"),
        ({"percent": {"A": 0.55, "B": 0.35}}, "fractions"),
        ({"percent": {"A": 80, "B": 80}}, "add up"),
        ({"percent": {"Jo Local": 2}}, "percent.Jo Local"),
        ({"winners": {"Nort": "A"}}, "North"),
        ({"winners": {"North": "Z"}}, "winners.North"),
    ],
)
def test_a_faulty_result_is_refused_by_name(score, actual, named):
    assert named in score(422, **actual)["detail"]


def test_an_unknown_forecast_is_not_found(api):
    api.expect(404, api.post("/v1/forecasts/none/scores", json={"seats": {"A": 1}}))
