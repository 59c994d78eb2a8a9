"""The forest model on published surveys, through HTTP. The India figures are Cerina and Duch's (2021)."""

import numpy as np
import pandas as pd
import pytest

from tests.shared_data import DATA, needs_data
from tests.survey_sets import survey_set

pytestmark = [needs_data, pytest.mark.slow]

BASELINE_FOREST = {"india_2019": 13.1, "us_1988": 3.8, "georgia_2016": 5.3, "us_2016_small": 7.9}
INDIA_2014 = (39.5, 27.5, 32.9)
UNIFORM_SWING = {"type": "swing", "form": "uniform", "noise": 0}


def score_areas(forecast, truth):
    """The mean absolute error in points, and the share of 90% intervals that hold, over areas and choices."""
    truth = truth.rename(columns={"other": "others"})
    true, mean, low, high = np.transpose(
        [
            (100 * truth.loc[area["id"], party["id"]], *map(party["percent"].get, ("mean", "low", "high")))
            for area in forecast["areas"]
            for party in area["parties"]
        ]
    )
    return np.abs(mean - true).mean(), ((low <= true) & (true <= high)).mean()


def national(period):
    return np.array([party["percent"]["mean"] for party in period["parties"]])


@pytest.mark.parametrize("name", BASELINE_FOREST)
def test_the_defaults_beat_the_baseline_forest_with_honest_intervals(sqlite_api, name):
    data = survey_set(name)
    data.upload(sqlite_api)
    forecast = sqlite_api.forecast(name, model="forest", draws=4000, seed=1)
    error, coverage = score_areas(forecast, data.truth)
    assert error <= BASELINE_FOREST[name]
    assert 0.8 <= coverage <= 0.97
    if name == "india_2019":
        assert forecast["turnout"]["mean"] == pytest.approx(67.5, abs=4)
        for alliance, won in zip(forecast["coalitions"], (354, 99), strict=True):
            assert alliance["seats"]["low"] <= won <= alliance["seats"]["high"]


def test_the_papers_settings_give_its_india(sqlite_api):
    data = survey_set("india_2019", survey="survey_completed.csv")
    data.upload(sqlite_api)
    paper, unweighted = (
        sqlite_api.forecast(
            data.name, model={"type": "forest", **options}, geography=UNIFORM_SWING, draws=500, seed=1
        )
        for options in ({"settings": "paper"}, {"settings": "paper-no-turnout", "cell_draws": 0})
    )
    first, *_, last = paper["periods"]
    assert [round(percent, 1) for percent in last["raw_percent"].values()] == [50.8, 32.4, 16.8]
    assert 78 <= paper["turnout"]["mean"] <= 82
    np.testing.assert_allclose(national(last), [46.3, 24.6, 29.0], atol=2)
    np.testing.assert_allclose(national(unweighted["periods"][-1]), national(last), atol=0.5)
    assert score_areas(paper, data.truth)[0] <= 14
    assert 0.5 < national(last)[0] - national(first)[0] < 2.5
    assert len(paper["projection"]) == 5


@pytest.mark.parametrize(
    ("shares", "seats"),
    [
        ((41.8, 30.8, 27.4), [328, 101, 114]),
        ((45.0, 31.3, 23.7), [356, 96, 91]),
        ((50.8, 32.4, 16.8), [398, 92, 53]),
        (INDIA_2014, [309, 76, 158]),
    ],
)
def test_uniform_swing_gives_indias_seats(sqlite_api, shares, seats):
    table = pd.read_csv(DATA / "surveys/india_2019/seats_2014.csv").rename(columns={"other": "third"})
    parties = ["nda", "upa", "third"]
    table["Others"] = (1 - table[parties].sum(axis=1)).clip(lower=0)
    districts = [
        {
            "id": f"{row['area']}/{row['seat']}/{index}",
            "seats": 1,
            "votes": {name: 100 * row[name] for name in (*parties, "Others")},
        }
        for index, row in table.iterrows()
    ]
    declared = [
        {"id": party, "previous_percent": before} for party, before in zip(parties, INDIA_2014, strict=True)
    ]
    forecast = sqlite_api.forecast(
        {"rules": "plurality", "parties": declared, "districts": districts},
        model={"type": "fixed", "percent": dict(zip(parties, shares, strict=True))},
        geography=UNIFORM_SWING,
        draws=100,
    )
    assert [party["seats"]["median"] for party in forecast["parties"]] == seats
