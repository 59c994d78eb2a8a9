import pytest

from seatcast.engine.resolved.baseline import read_baseline
from tests.engine.geography.swing.drawing import election

DISTRICTS = [
    {"id": "x", "seats": 1, "region": "East", "votes": {"a": 6000, "Old": 3000, "Jo": 500, "Others": 500}},
    {"id": "y", "seats": 1, "region": "West", "votes": {"a": 9000, "Old": 1000, "B": 0}},
]


def shares(parties, name, districts=DISTRICTS):
    baseline = read_baseline(election(parties, districts))
    return [
        table.get(name, 0) / size
        for table, size in zip(baseline.tables(baseline.share), baseline.size, strict=True)
    ]


def test_votes_go_to_aliases_heirs_local_names_and_the_others():
    parties = ["A", {"id": "New", "previous_parties": ["Old"]}]
    assert read_baseline(election(parties, DISTRICTS)).names == ("A", "New", "Jo", "others")
    assert shares(parties, "New") == pytest.approx([0.3, 0.1], abs=1e-3)
    assert shares(parties, "others") == pytest.approx([0.05, 0], abs=1e-3)


def test_heirs_split_a_party_by_their_previous_percent_where_both_stand():
    large = {"id": "L", "previous_parties": ["Old"], "previous_percent": 15}
    small = {"id": "S", "previous_parties": ["Old"], "previous_percent": 5, "stands_in": ["East"]}
    assert shares(["A", large, small], "L") == pytest.approx([0.225, 0.1], abs=1e-3)
    assert shares(["A", large, small], "S") == pytest.approx([0.075, 0], abs=1e-3)


def test_a_new_party_is_spread_evenly_or_like_another():
    even, copied = (shares(["A", new], "N") for new in ("N", {"id": "N", "like": "Old"}))
    assert even[0] == pytest.approx(even[1], rel=1e-3)
    assert copied[0] == pytest.approx(3 * copied[1], rel=0.01)


def test_stands_in_withdraws_a_party_and_enters_it():
    parties = [{"id": "A", "stands_in": ["West"]}, {"id": "Jo", "stands_in": ["x", "y"]}]
    assert shares(parties, "A")[0] == 0
    assert 0 < shares(parties, "Jo")[1] < shares(parties, "Jo")[0]


def test_a_zero_says_where_a_new_party_stands():
    assert [share > 0 for share in shares(["A", "B"], "B")] == [False, True]


def test_districts_are_sized_by_votes_then_electors_then_seats():
    districts = [
        {"id": "x", "seats": 2, "electors": 10000, "votes": {"A": 5000}},
        {"id": "y", "seats": 2, "electors": 30000},
        {"id": "z", "seats": 1},
    ]
    assert read_baseline(election("A", districts, rules="dhondt")).size.tolist() == [5000, 15000, 5000]
