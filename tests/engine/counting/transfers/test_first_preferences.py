"""What the swing expects of first preferences, where votes transfer."""

import datetime

import numpy as np
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate


def election_of(districts, parties, **more):
    numbered = [{"id": f"d{at}", "seats": 1, **one} for at, one in enumerate(districts)]
    return validate(Election, {"rules": "instant-runoff", "parties": parties, "districts": numbered, **more})


def test_also_rans_are_followed_by_others_and_leave_an_unpolled_party_as_it_was():
    def votes(at):
        return {"A": 4500, "B": 4300, "Small": 100} | {f"Local {at} {one}": 275 for one in range(4)}

    election = election_of([{"votes": votes(at)} for at in range(40)], ["A", "B", "Small"])
    inputs = Inputs(election=election, as_of=datetime.date(2027, 4, 11))
    ballot = Swing().fit(inputs, Fixed(percent={"A": 45, "B": 43}).fit(inputs)).ballot
    totals = np.bincount(ballot.districts.party, ballot.districts.votes)
    assert not [name for name in ballot.names if name.startswith("Local")]
    assert totals[ballot.names.index("Small")] / totals.sum() == pytest.approx(0.01, abs=0.004)


def test_one_who_enters_beside_a_sister_party_splits_its_vote():
    districts = [
        {"votes": {"A": 5000, "Town": 5000}, "standing": ["A", "Town", "Country"]},
        {"votes": {"A": 4000, "Country": 6000}},
    ]
    groups = {"Allies": ["Town", "Country"]}
    baseline = read_baseline(election_of(districts, ["A", "Town", "Country"], groups=groups))
    a, town, country, _ = baseline.share[baseline.district == 0]
    assert (a, town + country) == pytest.approx((0.5, 0.5), abs=0.001)
    assert town > country > 0.1


@pytest.mark.parametrize(("rules", "holder"), [("instant-runoff", "B"), ("plurality", "A")])
def test_a_sitting_member_who_won_from_behind_holds_the_seat(rules, holder):
    district = {"votes": {"A": 4200, "B": 3800, "C": 2000}, "incumbent": "B"}
    baseline = read_baseline(election_of([district], list("ABC"), rules=rules))
    assert [baseline.names[row] for row in baseline.party[baseline.first]] == [holder]
