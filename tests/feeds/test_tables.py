import csv
import io
from typing import get_args

import pandas as pd
import pytest

from seatcast.features.feeds.formats import as_text
from seatcast.features.feeds.tables import TableName, flatten
from tests import made_up


@pytest.fixture(scope="module")
def forecast(sqlite_api):
    return sqlite_api.forecast(
        made_up.awkward(made_up.ELECTION), polls=made_up.awkward(made_up.POLLS), draws=1000
    )


def download(api, forecast, path):
    response = api.get(f"/v1/forecasts/{forecast['id']}/{path}")
    assert response.status_code == 200, response.text
    return response


def test_the_tables_hold_the_documents_figures_under_their_exact_names(sqlite_api, forecast):
    def table(name):
        return pd.read_parquet(io.BytesIO(download(sqlite_api, forecast, f"tables/{name}.parquet").content))

    parties, districts, trend = table("parties"), table("districts"), table("trend")

    assert parties["id"].tolist() == [party["id"] for party in forecast["parties"]]
    assert parties["seats_high"].tolist() == [party["seats"]["high"] for party in forecast["parties"]]
    assert districts[["id", "size", "party", "p_win"]].to_numpy().tolist() == [
        [district["id"], district["seats"], party["id"], party["p_win"]]
        for district in forecast["districts"]
        for party in district["parties"]
    ]
    assert trend[trend["party"] == "Gold"]["percent_low"].tolist() == forecast["trend"]["parties"][3]["low"]
    assert table("coalitions")["p_majority"].tolist() == [
        bloc["p_majority"] for bloc in forecast["coalitions"]
    ]
    assert table("distributions").groupby("id")["probability"].sum().tolist() == pytest.approx([1] * 6)


@pytest.mark.parametrize(
    "path", ["draws.csv?winners=true", *(f"tables/{name}.csv" for name in get_args(TableName))]
)
@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_a_spreadsheet_starts_a_formula(sqlite_api, forecast, path, separator):
    rows = csv.reader(io.StringIO(download(sqlite_api, forecast, path).text), delimiter=separator)

    cells = [cell for row in rows for cell in row]

    assert cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_names_survive_in_csv_and_numbers_stay_numbers(sqlite_api, forecast):
    table = pd.read_csv(io.StringIO(download(sqlite_api, forecast, "tables/parties?format=csv").text))

    assert table["id"].tolist() == [made_up.AWKWARD["Red"], "'=1+1", made_up.AWKWARD["Green"], "Gold"]
    assert table["seat_change_low"].min() < 0


@pytest.mark.parametrize("name", ["+Europa", "-1", "@x", " =1", "＝1", '"=1'])
def test_each_way_to_start_a_formula_gets_an_apostrophe(name):
    assert as_text(name) == f"'{name}"


def test_a_survey_models_areas_and_groups_become_rows():
    share = {"mean": 40.0, "median": 40.5, "low": 30.0, "high": 50.0}
    place = {"id": "Coast", "population": 9.0, "turnout": None, "parties": [{"id": "A", "percent": share}]}

    [area] = flatten({"areas": [place]}, "areas").to_pylist()
    [level] = flatten({"breakdowns": {"zone": [place]}}, "breakdowns").to_pylist()

    assert (area["id"], area["party"], area["percent_high"], area["turnout_mean"]) == ("Coast", "A", 50, None)
    assert level == {"trait": "zone", **area}
