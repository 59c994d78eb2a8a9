"""The spatial geographies between real opinion models and real rules."""

from dataclasses import replace

import pandas as pd
import pytest

from seatcast.engine.declared.polls import Poll
from seatcast.engine.geography.spatial.models import Community, Concentration, Polarization
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.run.forecast import forecast
from tests import made_up_survey
from tests.engine.geography.spatial.elections import inputs, real_election
from tests.official import RESULTS, official
from tests.shared_data import needs_data

pytestmark = pytest.mark.slow


@needs_data
@pytest.mark.parametrize(
    "geography", [Polarization(gamma=0.9), Concentration(eta=0.9), Community(alpha=20, beta=0.5)]
)
def test_india_runs_with_all_its_names(geography):
    election, percent = real_election("india-2019", None, others=True)
    result = forecast(inputs(election), Fixed(percent=percent), geography, 64)
    seats = {party.id: party.seats.mean for party in result.odds.parties}
    print({party: mean for party, mean in seats.items() if mean > 5})
    assert (result.stored.seats.sum(0) == 543).all()
    assert seats["BJP"] > 250
    assert seats["IND"] < 10
    assert {party.id: party.percent.mean for party in result.odds.parties} == pytest.approx(percent, abs=0.02)


@needs_data
@pytest.mark.parametrize(
    "name", [name for name in RESULTS if name.startswith(("germany", "spain", "israel", "scot"))]
)
def test_proportional_and_mixed_rules_give_about_the_official_seats(name):
    case = official(name)
    totals = pd.DataFrame([district["votes"] for district in case.request["districts"]]).sum()
    parties = case.request.get("parties") or []
    declared = {party if isinstance(party, str) else party["id"] for party in parties}
    given = inputs(
        case.request | {"parties": [*parties, *(party for party in case.seats if party not in declared)]}
    )
    percent = {party: 100 * totals[party] / totals.sum() for party in case.seats if party in totals}
    result = forecast(replace(given, seed=1), Fixed(percent=percent), Concentration(eta=0.7), 64)
    seats = {party.id: party.seats.mean for party in result.odds.parties}
    house = sum(case.seats.values())
    assert sum(seats.values()) == pytest.approx(house)
    assert {party: seats[party] for party in case.seats} == pytest.approx(case.seats, abs=0.04 * house)


@pytest.mark.parametrize(
    "model", [Dirichlet(), Trend(), Multilevel(), Forest()], ids=lambda model: model.type
)
def test_every_opinion_model_keeps_its_shares_and_gets_seats(model):
    districts = [
        {"id": f"{area}/{at}", "seats": 1, "region": area, "electors": 7000 + 300 * at}
        for area in made_up_survey.AREAS
        for at in range(4)
    ]
    given = made_up_survey.inputs(
        declared={"rules": "plurality", "parties": ["Left", "Right"], "districts": districts}
    )
    poll = Poll(end_date=given.as_of, sample_size=2000, percent={"Left": 53, "Right": 45})
    given = replace(given, polls=(poll,))
    result = forecast(given, model, Polarization(gamma=0.85), 512)
    left = result.odds.parties[0]
    assert left.percent.mean == pytest.approx(100 * model.fit(given).mean[0, 0], abs=0.5)
    assert (result.stored.seats.sum(0) == 48).all()
    assert 24 < left.seats.mean < 40
