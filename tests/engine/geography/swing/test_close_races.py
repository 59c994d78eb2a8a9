from dataclasses import replace

import numpy as np
import pytest

from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.prior import Prior
from seatcast.engine.geography.swing.settings import DEFAULTS
from tests.engine.geography.swing.drawing import election, nominated, opinion


def expected(votes, percent, name, **settings):
    """The name's expected percent in each district."""
    districts = [
        {"id": f"d{at}", "seats": 1, "region": "Main", "votes": table} for at, table in enumerate(votes)
    ]
    declared, polls = election(percent, nominated(districts)), opinion(percent)
    prior = Prior(declared, polls, *prepare(declared, polls, noise=1), DEFAULTS)
    shares = prior.expected(replace(DEFAULTS, **settings))
    return 100 * shares[prior.baseline.party == prior.baseline.names.index(name)]


def test_a_party_that_gains_gains_most_in_close_races_and_no_more_in_all():
    votes = [{"A": 1000 * a, "B": 1000 * (100 - a)} for a in range(15, 76)]
    waved, even = (expected(votes, {"A": 57, "B": 43}, "A", wave=wave) for wave in (DEFAULTS.wave, 0))
    assert (waved - even)[np.abs(even - 50).argmin()] > 0.5
    assert (waved - even)[[0, -1]].max() < 0
    assert waved.mean() == pytest.approx(57, abs=0.01)


def test_a_small_partys_member_holds_on_in_a_close_race_and_gains_nothing_in_a_safe_one():
    usual = [{"A": 46_000, "B": 44_000, "C": 10_000}] * 40
    votes = [{"A": 39_000, "B": 21_000, "C": 40_000}, {"A": 15_000, "B": 15_000, "C": 70_000}, *usual]
    held, plain = (
        expected(votes, {"A": 45, "B": 43, "C": 12}, "C", outpost=size) for size in (DEFAULTS.outpost, 0)
    )
    assert held[0] - plain[0] > 2
    assert held[1] - plain[1] == pytest.approx(0, abs=0.5)


def test_leads_fade_faster_where_pacts_gave_each_district_its_own_field():
    def slope(rivals):
        leads = np.linspace(35, 65, 60)
        votes = [{"A": 1000 * a, rivals[at % len(rivals)]: 1000 * (100 - a)} for at, a in enumerate(leads)]
        percent = {"A": 50} | dict.fromkeys(rivals, 50 / len(rivals))
        return np.polyfit(leads, expected(votes, percent, "A"), 1)[0]

    assert slope("B") > 0.9
    assert 0.4 < slope("BCD") < 0.7
