"""The forest model against true results, and against Cerina and Duch (2021), PLoS ONE 16(11) e0260092."""

import numpy as np
import pandas as pd
import pytest

from tests.shared_data import DATA, needs_data
from tests.survey_sets import BASELINES, survey_set

pytestmark = [needs_data, pytest.mark.slow]

# India, for NDA, UPA and the others.
VOTE_2014, VOTE_2019, SEATS_2019 = (39.5, 27.5, 32.9), (45.0, 31.3, 23.7), (354, 99, 89)
PUBLISHED_RAW_SAMPLE, PUBLISHED_VOTE = (50.8, 32.4, 16.8), (41.8, 30.8, 27.4)
PUBLISHED_AREA_ERRORS = (13.0, 13.7, 14.8)
PUBLISHED_TURNOUT, PUBLISHED_NDA_RISE, PUBLISHED_NDA_SEATS = 78.9, 2.3, 328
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


@pytest.mark.parametrize("name", BASELINES)
def test_the_defaults_beat_the_baseline_forest_with_honest_intervals(sqlite_api, name):
    data = survey_set(name)
    data.upload(sqlite_api)
    forecast = sqlite_api.forecast(name, model="forest", draws=4000, seed=1)
    error, coverage = score_areas(forecast, data.truth)
    assert error <= BASELINES[name][1]
    assert 0.8 <= coverage <= 0.97
    if name == "india_2019":
        assert forecast["turnout"]["mean"] == pytest.approx(67.5, abs=4)
        for alliance, won in zip(forecast["coalitions"], SEATS_2019[:2], strict=True):
            assert alliance["seats"]["low"] <= won <= alliance["seats"]["high"]


def test_the_papers_settings_give_its_turnout_and_area_error_and_improve_on_its_raw_sample(sqlite_api):
    """Its national shares are not reproduced (forest/model.py says why), so those are held to the result."""
    data = survey_set("india_2019", survey="survey_completed.csv")
    data.upload(sqlite_api)
    model = {"type": "forest", "settings": "paper"}
    paper = sqlite_api.forecast(data.name, model=model, geography=UNIFORM_SWING, draws=500, seed=1)
    first, *_, last = paper["periods"]
    assert list(last["raw_percent"].values()) == pytest.approx(PUBLISHED_RAW_SAMPLE, abs=0.05)
    assert paper["turnout"]["mean"] == pytest.approx(PUBLISHED_TURNOUT, abs=3)
    assert score_areas(paper, data.truth)[0] <= np.mean(PUBLISHED_AREA_ERRORS)
    assert 0 < national(last)[0] - national(first)[0] <= PUBLISHED_NDA_RISE
    assert len(paper["projection"]) == 5

    error, raw_error = np.abs(np.subtract([national(last), PUBLISHED_RAW_SAMPLE], VOTE_2019))
    assert error.mean() < raw_error.mean()
    assert error[0] < abs(PUBLISHED_VOTE[0] - VOTE_2019[0])


@pytest.mark.parametrize("shares", [VOTE_2014, VOTE_2019, PUBLISHED_VOTE, PUBLISHED_RAW_SAMPLE])
def test_uniform_swing_in_india_adds_the_national_change_to_every_seat(sqlite_api, shares):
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
        {"id": party, "previous_percent": before} for party, before in zip(parties, VOTE_2014, strict=True)
    ]
    forecast = sqlite_api.forecast(
        {"rules": "plurality", "parties": declared, "districts": districts},
        model={"type": "fixed", "percent": dict(zip(parties, shares, strict=True))},
        geography=UNIFORM_SWING,
        draws=100,
    )
    seats = [party["seats"]["median"] for party in forecast["parties"]]
    swung = 100 * table[parties].fillna(0).to_numpy() + np.subtract(shares, VOTE_2014)
    assert seats == np.bincount(swung.argmax(axis=1)).tolist()
    if shares == VOTE_2019:
        assert seats == pytest.approx(SEATS_2019, abs=5)
    if shares == PUBLISHED_VOTE:
        # The paper's other two figures come from pairing the alliances in different orders.
        assert seats[0] == PUBLISHED_NDA_SEATS
