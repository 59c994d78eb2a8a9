"""Seats that lie far from the rest of their party's map."""

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.prior import Prior
from seatcast.engine.geography.swing.settings import DEFAULTS
from tests.engine.geography.swing.drawing import draw, election, nominated, opinion


def expected(districts, percent, **known):
    """By district: each name's expected percent, counting the chance that it stands."""
    declared = election(percent, districts)
    polls = set_apart(declared, opinion(percent, **known))
    prior = Prior(declared, polls, *prepare(declared, polls, noise=1), DEFAULTS)
    return [
        {name: 100 * votes / sum(table.values()) for name, votes in table.items()}
        for table in prior.baseline.tables(prior.expected(DEFAULTS))
    ]


def main_seats(count=40):
    return [
        {"id": f"m{at}", "seats": 1, "votes": {"A": 20_000 + 200 * at, "B": 28_000 - 200 * at, "G": 600}}
        for at in range(count)
    ]


@pytest.mark.parametrize("incumbent", ["Speaker", None])
@pytest.mark.parametrize("certain", [False, True])
def test_a_tiny_party_does_not_take_a_seat_that_the_large_ones_leave_to_someone_new(incumbent, certain):
    districts = nominated(main_seats())
    districts[0] |= {"standing": ["Speaker", "G"], "incumbent": incumbent}
    assert expected(districts, {"A": 49, "B": 47.5, "G": 3}, certain=certain)[0]["Speaker"] > 85


def test_the_rounding_of_polls_does_not_squeeze_a_regional_party_that_they_leave_out():
    districts = [district | {"region": "Main"} for district in main_seats(60)]
    districts += [
        {"id": f"w{at}", "seats": 1, "region": "West", "votes": {"A": 14_000, "B": 14_000, "P": 20_000}}
        for at in range(2)
    ]
    assert expected(districts, {"A": 50.5, "B": 48, "G": 1})[-1]["P"] == pytest.approx(41.7, abs=3)


def test_without_regions_parties_keep_to_where_they_stood():
    north = [
        {"id": f"n{at}", "seats": 1, "votes": {"A": 15_000, "B": 13_000, "S": 20_000}} for at in range(12)
    ]
    isle = [{"id": f"i{at}", "seats": 1, "votes": {"U": 26_000, "V": 22_000}} for at in range(4)]
    shares = expected(main_seats() + north + isle, {"A": 45, "B": 43, "S": 10, "G": 1})
    assert max(table.get("S", 0) for table in shares[:40]) < 0.01
    assert min(table["U"] + table["V"] for table in shares[-4:]) > 97


def test_a_small_partys_collapse_elsewhere_says_little_of_its_one_stronghold():
    def votes(at, green):
        return {"A": 30_000 - 100 * at, "B": 20_000 + 100 * at, "G": green}

    districts = nominated(
        [{"id": f"d{at}", "seats": 1, "votes": votes(at, 500 + 70 * at)} for at in range(60)]
    )
    districts[0]["votes"] = {"A": 12_000, "B": 14_000, "G": 24_000}
    rows = [(f"d{at}", *row) for at in range(1, 60) for row in votes(at, 1000).items()]
    results = {"results": pd.DataFrame(rows, columns=["district", "party", "votes"])}
    drawn = draw(election("ABG", districts), opinion({"A": 52, "B": 45, "G": 3}, sd=0.01), tables=results)
    assert np.mean(drawn.wins("G", "d0")) > 0.5
