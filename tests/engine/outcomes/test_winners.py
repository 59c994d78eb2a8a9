"""The rule names each district's winner, and the geography keeps the votes that decide it."""

import datetime

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import validate
from tests.engine.counting.compiled import ballot_of, simulate
from tests.engine.counting.counting import district, request

DAY = datetime.date(2026, 5, 7)
FIRST = {"Harbour": 48_500, "Summit": 49_500, "Local": 2000}


def allied(**tables):
    districts = [district(FIRST, 1, "First", alliances=[["Harbour", "Local"]])]
    districts += [district({"Harbour": 49_000, "Summit": 51_000}, 1, f"Seat {n}") for n in range(9)]
    election = validate(
        Election, {"date": DAY, "rules": "dhondt", "parties": ["Harbour", "Summit"], "districts": districts}
    )
    model = Fixed(percent={"Harbour": 48.95, "Summit": 50.85})
    return forecast(Inputs(election=election, as_of=DAY, tables=tables), model, Swing(noise=0), 200)


def test_a_small_ally_in_one_district_wins_its_partner_the_seat():
    result = allied()
    assert [party.seats.mean for party in result.odds.parties] == [1, 9]
    first = result.odds.districts[0]
    assert (first.parties[0].id, first.parties[0].p_win) == ("Harbour", 1)
    assert (first.holder, first.p_hold) == ("Harbour", 1)
    assert set(result.stored.winners[0]) == {result.stored.parties.index("Harbour")}


def test_on_the_night_a_small_ally_is_not_pooled():
    rows = [{"district": "First", "party": party, "votes": votes} for party, votes in FIRST.items()]
    assert allied(results=pd.DataFrame(rows)).odds.districts[0].parties[0].id == "Harbour"


def winners(rules, *districts, draws=1, **more):
    election = request(rules, *districts, **more)
    ballot = ballot_of(election)
    counted = simulate(election, ballot, np.tile(ballot.districts.votes[:, None], draws))
    return np.array([*ballot.names, "nobody"])[counted.winners]


def test_a_single_seat_goes_past_a_leader_below_the_threshold_and_several_go_by_votes():
    rules = {"preset": "dhondt", "threshold_percent": 20}
    places = district([40, 60], 1, "X"), district([40, 60], 3, "Y"), district([900, 0], 1, "Z")
    assert winners(rules, *places)[:, 0].tolist() == ["A", "B", "A"]


def test_equal_lists_come_first_by_a_fair_lot_and_others_never_do():
    found = winners("dhondt", district({"A": 20, "B": 20, "C": 20, "others": 40}, 10), draws=30_000)
    assert [np.mean(found == name) for name in "ABC"] == pytest.approx([1 / 3] * 3, abs=0.01)
