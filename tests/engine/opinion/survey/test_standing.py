"""Errors that are sized from the evidence: who stands, each party's swings, the sources and the time left."""

import datetime

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.opinion.survey.error import campaign_drift, fieldwork_error
from seatcast.engine.opinion.survey.multilevel import estimate
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.opinion.survey.standing import infer_standing
from tests.made_up_survey import TODAY, election, inputs, interview, population, read_surveys

SEATS = [f"Seat {number}" for number in range(80)]
PARTIES = ["A", "B", "C"]
BEFORE = np.tile([0.4, 0.35, 0.25], (80, 1))


def sampled(before, now, each=25, **fields):
    rng = np.random.default_rng(0)
    votes = [rng.choice(PARTIES, each, p=row / row.sum()) for row in now]
    districts = [
        {"id": id, "seats": 1, "votes": dict(zip(PARTIES, 1000 * row, strict=True)), **fields}
        for id, row in zip(SEATS, before, strict=True)
    ]
    return inputs(
        declared={"rules": "plurality", "parties": PARTIES, "districts": districts},
        survey=pd.DataFrame({"area": np.repeat(SEATS, each), "vote": np.concatenate(votes)}),
        frame=pd.DataFrame({"area": SEATS, "count": 1000}),
        areas=None,
    )


def without_c(seats):
    return BEFORE * np.where(np.arange(80)[:, None] < seats, [1, 1, 0], 1)


def test_a_party_that_nobody_names_in_many_seats_has_withdrawn_there():
    given = sampled(BEFORE, without_c(20))
    chance, survey = infer_standing(read_surveys(given)).chance, given.tables["survey"]
    named = pd.crosstab(survey["area"], survey["vote"]).loc[SEATS].to_numpy() > 0
    assert chance[:20, 2].max() < 0.1
    assert chance[named].min() == pytest.approx(1)


def test_a_few_answers_show_no_withdrawal():
    assert infer_standing(read_surveys(sampled(BEFORE, BEFORE, each=4))).chance.min() > 0.9


def test_nominations_overrule_the_survey():
    given = sampled(BEFORE, without_c(20), standing=PARTIES)
    assert infer_standing(read_surveys(given)).chance.min() == 1


def test_an_entrant_gets_a_full_share_where_it_enters_and_nothing_elsewhere(monkeypatch):
    monkeypatch.setattr(estimate, "DRAWS", (100, 400))
    areas = Multilevel().fit(sampled(without_c(40), without_c(20))).report["areas"]
    third = [area.parties[2].percent for area in areas]
    assert all(percent.low == 0 and percent.mean < 2 for percent in third[:20])
    assert np.mean([percent.mean for percent in third[20:40]]) == pytest.approx(25, abs=5)


def test_a_party_whose_areas_swing_further_gets_wider_intervals(monkeypatch):
    monkeypatch.setattr(estimate, "DRAWS", (100, 400))
    now = BEFORE * np.exp(np.outer(np.random.default_rng(1).normal(size=80), [0, 0, 0.6]))
    scales = Multilevel().fit(sampled(BEFORE, now, each=150)).report["multilevel"].scales
    assert scales["area × C"] > 2 * max(scales["area × A"], scales["area × B"])


def test_an_undated_survey_long_before_the_election_drifts():
    def drift(days):
        declared = election(population(), date=str(TODAY + datetime.timedelta(days)))
        return campaign_drift(read_surveys(inputs(declared=declared)))

    assert drift(0) == 0 < drift(7) < drift(200) < 3 * drift(7)


def test_sources_average_their_own_errors_away_but_not_the_shared_one():
    survey = interview(population())
    one, four = (
        fieldwork_error(read_surveys(inputs(survey=survey.assign(source=survey.index % count))), 0.03)[0]
        for count in (1, 4)
    )
    assert 0.03 < four < one
