import io

import numpy as np
import pandas as pd
import pytest

from tests import made_up


@pytest.fixture(scope="module")
def forecast(sqlite_api):
    return sqlite_api.forecast(made_up.ELECTION, polls=made_up.POLLS, draws=1000)


def test_a_thousand_stored_draws_give_back_the_published_odds(api):
    forecast = api.forecast(made_up.ELECTION, polls=made_up.POLLS, draws=1000)

    draws = api.expect(200, api.get(f"/v1/forecasts/{forecast['id']}/draws"))

    seats, percent = np.array(draws["seats"]), np.array(draws["percent"])
    assert seats.shape == percent.shape == (1000, len(forecast["parties"]))
    assert draws["parties"] == [party["id"] for party in forecast["parties"]]
    for column, party in enumerate(forecast["parties"]):
        distribution = party["seats"]["distribution"]
        assert (np.bincount(seats[:, column], minlength=len(distribution)) / 1000).tolist() == distribution
        assert np.mean(2 * seats[:, column] > seats.sum(axis=1)) == party["p_majority"]
        assert percent[:, column].mean() == pytest.approx(party["percent"]["mean"])


@pytest.mark.parametrize(
    ("path", "accept", "read"),
    [
        ("draws.csv?", "*/*", pd.read_csv),
        ("draws?format=csv", "application/json", pd.read_csv),
        ("draws?", "application/json;q=0.5, text/csv", pd.read_csv),
        ("draws.parquet?", "*/*", pd.read_parquet),
        ("draws?", "application/vnd.apache.parquet", pd.read_parquet),
    ],
)
def test_each_format_holds_the_same_draws(sqlite_api, forecast, path, accept, read):
    base = f"/v1/forecasts/{forecast['id']}"
    draws = sqlite_api.get(f"{base}/draws?winners=true").json()

    table = read(
        io.BytesIO(sqlite_api.get(f"{base}/{path}&winners=true", headers={"Accept": accept}).content)
    )

    assert table["draw"].tolist() == list(range(1000))
    assert table[[f"seats.{party}" for party in draws["parties"]]].to_numpy().tolist() == draws["seats"]
    np.testing.assert_allclose(table.filter(like="percent."), draws["percent"], rtol=1e-6)
    winners = table[[f"winner.{district}" for district in draws["districts"]]]
    assert winners.to_numpy().tolist() == np.array(draws["parties"])[draws["winners"]].tolist()


def test_draws_can_be_taken_in_parts(sqlite_api, forecast):
    path = f"/v1/forecasts/{forecast['id']}/draws"

    assert (
        sqlite_api.get(f"{path}?offset=990&limit=20").json()["seats"]
        == sqlite_api.get(path).json()["seats"][990:]
    )
    assert len(sqlite_api.get(f"{path}.csv?offset=1000&winners=true").text.splitlines()) == 1


def test_an_etag_spares_the_download_but_only_in_its_own_format(sqlite_api, forecast):
    path = f"/v1/forecasts/{forecast['id']}/draws"
    first = sqlite_api.get(path)
    held = {"If-None-Match": first.headers["etag"]}

    assert "max-age=60" in first.headers["cache-control"]
    assert "Accept" in first.headers["vary"]
    assert sqlite_api.get(path, headers=held).status_code == 304
    assert sqlite_api.get(path, headers=held | {"Accept": "text/csv"}).status_code == 200


@pytest.mark.parametrize("path", ["draws.xlsx", "draws?format=xlsx", "draws.csv?format=parquet"])
def test_an_unknown_or_contrary_format_is_refused(sqlite_api, forecast, path):
    assert "csv" in sqlite_api.expect(422, sqlite_api.get(f"/v1/forecasts/{forecast['id']}/{path}"))["detail"]
