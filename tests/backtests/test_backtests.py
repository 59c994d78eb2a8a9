import csv
import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from seatcast.features.backtests.commands import commands
from tests import made_up_survey
from tests.engine.backtest.histories import past_by_district, past_election
from tests.surveys.test_survey_forecasts import CELLS, upload

PAST = past_election(0)
BY_DISTRICT = past_by_district(0)


def test_a_stored_elections_refit_can_be_passed_to_the_model(api):
    id = api.put_election(PAST["election"], PAST["polls"])
    elections = [{"election": id, "percent": PAST["percent"]}, past_election(1, error=8)]
    result = api.run("/v1/backtests", {"elections": elections, "horizons": [1, 30], "refit": True})
    assert api.get(f"/v1/backtests/{result['id']}").json() == result
    assert [(row["horizon"], row["elections"]) for row in result["horizons"]] == [(1, 2), (30, 2)]

    def width(**model):
        percent = api.forecast(id, model={"type": "trend", **model}, draws=2000)["parties"][0]["percent"]
        return percent["high"] - percent["low"]

    assert width(settings=result["settings"]) > 1.1 * width()


def test_a_backtest_scores_what_a_forecast_would_have_said(sqlite_api):
    [first, *_] = sqlite_api.run("/v1/backtests", {"elections": [PAST], "horizons": [31]})["scored"]
    forecast = sqlite_api.forecast(PAST["election"], polls=PAST["polls"], as_of="1950-05-01", draws=20_000)
    for figure in ("mean", "low", "high"):
        assert forecast["parties"][0]["percent"][figure] == pytest.approx(first["trend"][figure], abs=0.3)
    assert "ended after `as_of`" in forecast["warnings"][0]
    assert sum(row["weight"] for row in forecast["poll_weights"]) == pytest.approx(1)


def test_seats_are_scored_as_a_forecasts_are_and_stored_results_stay_hidden(sqlite_api):
    api, votes = sqlite_api, BY_DISTRICT["votes"]
    id = api.put_election(BY_DISTRICT["election"], BY_DISTRICT["polls"])
    winners = {district: max(table, key=table.get) for district, table in votes.items()}
    actual = {"winners": winners, "seats": Counter(winners.values())}
    forecast = api.forecast(id, as_of="1950-06-01", draws=500, seed=3)
    scores = api.post(f"/v1/forecasts/{forecast['id']}/scores", json=actual).json()

    rows = [
        f"{district},{party},{count:.0f}" for district in votes for party, count in votes[district].items()
    ]
    api.expect(
        200, api.put(f"/v1/elections/{id}/results", content="\n".join(["district,party,votes", *rows]))
    )
    request = {"elections": [{"election": id, "votes": votes}], "horizons": [0], "draws": 500, "seed": 3}
    result = api.run("/v1/backtests", request)
    [replayed] = result["forecasts"]
    assert replayed["winners"] == scores["winners"]
    assert replayed["seats"]["total_error"] == pytest.approx(scores["seats"]["total_error"])
    assert result["horizons"][0]["brier"] == scores["brier"] > 0.05
    assert result["horizons"][0]["parties"] == 3


@pytest.mark.slow
def test_a_survey_model_is_backtested_on_a_stored_elections_tables(sqlite_api):
    declared = made_up_survey.election(CELLS, date="2027-09-26")
    id = upload(sqlite_api, declared, survey=made_up_survey.interview(CELLS).assign(date="2027-09-16"))
    left = made_up_survey.shares(CELLS)
    areas = [{"id": area, "percent": {"Left": share, "Right": 100 - share}} for area, share in left.items()]
    past = {"election": id, "percent": {"Left": left.mean()}, "areas": areas}
    request = {"elections": [past], "model": "multilevel", "horizons": [10, 11], "draws": 500}
    result = sqlite_api.run("/v1/backtests", request)
    [row] = result["horizons"]
    assert (row["horizon"], row["baseline"], result["crps_gain"]) == (10, None, None)
    assert row["model"]["mae"] < 3
    assert result["forecasts"][0]["areas"]["mae"] < 3
    assert "11 days" in result["warnings"][0]


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        (
            {"elections": [PAST | {"election": PAST["election"] | {"date": None}}]},
            "elections[0].election.date",
        ),
        ({"elections": [PAST | {"polls": []}]}, "elections[0].polls"),
        ({"elections": [PAST | {"polls": [{"percent": {"A": 40}}]}]}, "end_date"),
        ({"elections": [PAST | {"percent": {"Z": 40}}]}, "elections[0].percent.Z"),
        ({"elections": [PAST, PAST]}, "appears 2 times"),
        ({"elections": [PAST], "refit": "general"}, "refit"),
        ({"elections": [PAST], "horizons": [-1]}, "horizons[0]"),
        ({"elections": [PAST], "horizons": [500]}, "horizons"),
        ({"elections": [PAST | {"percent": None}]}, "Give the result"),
        ({"elections": [PAST], "model": "dirichlet", "settings": {"drift": 3}}, "settings"),
        ({"elections": [PAST], "geography": "polarization"}, "geography"),
        ({"elections": [PAST], "model": "multilevel"}, "needs a frame"),
        ({"elections": [PAST], "true_vote": True}, "elections[0].percent"),
        ({"elections": [BY_DISTRICT], "true_vote": True, "horizons": [7]}, "true_vote"),
        ({"elections": [BY_DISTRICT | {"votes": {"D0": {"Z": 5}}}]}, "Unknown party 'Z'"),
        ({"elections": [BY_DISTRICT | {"winners": {"Nowhere": "A"}}]}, "elections[0].winners.Nowhere"),
    ],
)
def test_a_faulty_backtest_is_refused_before_it_is_queued(sqlite_api, request_, named):
    assert named in sqlite_api.expect(422, sqlite_api.post("/v1/backtests", json=request_))["detail"]


@pytest.fixture
def history(tmp_path):
    for number, name in enumerate(["north-1950", "south-1952"]):
        past, folder = past_election(number), tmp_path / name
        folder.mkdir()
        (folder / "election.json").write_text(json.dumps({"date": past["election"]["date"]}))
        polls = [
            [poll["pollster"], poll["end_date"], "", *poll["percent"].values()] for poll in past["polls"]
        ]
        tables = {
            "polls.csv": [["pollster", "end_date", "sample_size", *"ABCDE"], *polls],
            "result.csv": [["party", "share"], *past["percent"].items()],
        }
        for table, rows in tables.items():
            with (folder / table).open("w", newline="") as file:
                csv.writer(file).writerows(rows)
    return tmp_path


def test_the_command_reads_folders_and_draws_the_calibration(history):
    done = CliRunner().invoke(
        commands, [str(history), "--horizons", "7", "--refit", "--plot", str(history / "plot.svg")]
    )
    assert done.exit_code == 0, done.stderr
    assert "Each country was scored" in done.stdout
    assert "7 days before" in (history / "plot.svg").read_text()


def test_the_command_reads_a_request_as_it_does_folders(history):
    (history / "request.json").write_text(json.dumps({"elections": [PAST]}))
    filed, asked = (
        json.loads(CliRunner().invoke(commands, [str(history / path), "--json"]).stdout)
        for path in ("north-1950", "request.json")
    )
    assert filed["horizons"] == asked["horizons"]


def test_the_command_scores_a_geography_from_district_votes(tmp_path):
    (tmp_path / "election.json").write_text(json.dumps(BY_DISTRICT["election"]))
    (tmp_path / "result.csv").write_text("party,share\nA,40\nB,35\nC,25")
    rows = [
        f"{name},{party},{count}"
        for name, votes in BY_DISTRICT["votes"].items()
        for party, count in votes.items()
    ]
    (tmp_path / "votes.csv").write_text("\n".join(["district,party,votes", *rows]))
    done = CliRunner().invoke(
        commands, [str(tmp_path), "--true-vote", "--refit", "--geography", '{"type": "swing"}']
    )
    assert done.exit_code == 0, done.stderr
    assert "Brier" in done.stdout
    assert '"gain_power"' in done.stdout


def test_the_command_names_the_folder_at_fault(history):
    (history / "south-1952" / "result.csv").unlink()
    done = CliRunner().invoke(commands, [str(history)])
    assert done.exit_code == 1
    assert "south-1952" in done.stderr
    assert "result.csv" in done.stderr


@pytest.mark.slow
def test_constituencies_are_scored_and_their_sizes_refitted(sqlite_api):
    before = {f"c{at}": {"A": 6000 - 100 * at, "B": 4000 + 100 * at} for at in range(20)}
    after = {seat: {"A": votes["A"] + 50, "b": votes["B"] - 50} for seat, votes in before.items()}
    seats = [{"id": seat, "votes": votes} for seat, votes in before.items()]
    district = {"id": "All", "seats": 40, "votes": {"A": 50, "B": 50}, "constituencies": seats}
    election = {"date": "2020-10-17", "rules": "new-zealand", "parties": ["A", "B"], "districts": [district]}
    past = {"election": election, "percent": {"A": 50, "B": 50}, "first_votes": {"all": after}}
    request = {"elections": [past], "true_vote": True, "refit": True, "draws": 500}

    result = sqlite_api.run("/v1/backtests", request)

    [scores] = (row["constituencies"] for row in result["forecasts"])
    assert [row["winner"] for row in scores["districts"]] == list(11 * "A" + 9 * "B")
    assert 0 < scores["brier"] == result["horizons"][0]["constituency_brier"] < 0.2
    [held_out] = result["geography_fitted_without"].values()
    assert result["geography_settings"]["constituencies"]["own"] < held_out["constituencies"]["own"]
    past["first_votes"] = {"All": {"c99": {"A": 1}}}
    assert "c99" in sqlite_api.expect(422, sqlite_api.post("/v1/backtests", json=request))["detail"]
