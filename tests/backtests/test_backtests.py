import csv
import json

import pytest
from typer.testing import CliRunner

from seatcast.features.backtests.commands import commands
from tests.engine.backtest.histories import past_election

PAST = past_election(0)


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


def test_the_command_names_the_folder_at_fault(history):
    (history / "south-1952" / "result.csv").unlink()
    done = CliRunner().invoke(commands, [str(history)])
    assert done.exit_code == 1
    assert "south-1952" in done.stderr
    assert "result.csv" in done.stderr
