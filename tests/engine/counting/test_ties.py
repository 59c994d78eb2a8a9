from collections import Counter

import pytest

from seatcast.features.allocations.allocation import Tie
from tests.engine.counting.counting import count, district, in_order, people


@pytest.mark.parametrize(
    ("rules", "votes", "outcomes"),
    [("sainte-lague", [50, 50, 20], {(2, 1, 1), (1, 2, 1)}), ("hare", [1, 3, 4], {(1, 1, 2), (0, 2, 2)})],
)
def test_a_lot_is_reported_and_fair_over_seeds(rules, votes, outcomes):
    counts = [count(rules, district(votes, 4), seed=seed) for seed in range(200)]
    times = Counter(tuple(in_order(each.seats)) for each in counts)
    assert set(times) == outcomes
    assert min(times.values()) > 75
    assert {(tuple(tie.between), tie.broken_by) for each in counts for tie in each.ties} == {
        (("A", "B"), "lot")
    }


@pytest.mark.parametrize(
    ("rules", "winner", "broken_by"),
    [
        ("spain", "A", "more-votes"),
        ("portugal", "B", "fewer-votes"),
        ({"method": "dhondt", "ties": ["fewer-seats"]}, "B", "fewer-seats"),
        ({"method": "dhondt", "ties": ["given-order"]}, "B", "given-order"),
    ],
)
def test_each_tie_rule(rules, winner, broken_by):
    for seed in range(5):
        allocation = count(rules, district([60, 30], 2), parties=[{"id": "B", "tie_order": 1}], seed=seed)
        assert allocation.ties == [Tie("district", "X", ["A", "B"], [winner], broken_by)]
        assert allocation.seats["B"] == (winner == "B")


def test_the_law_and_the_paper_break_a_brazilian_tie_differently():
    votes = district([1200, 600], 5)
    assert count("brazil-2010", votes).seats == {"A": 4, "B": 1}
    assert count("brazil-2010-paper", votes).seats == {"A": 3, "B": 2}


def test_the_chain_goes_on_to_the_lot_when_votes_are_equal_too():
    [tie] = count("spain", district([60, 30, 30], 3)).ties
    assert (tie.between, tie.broken_by, len(tie.winners)) == (["A", "B", "C"], "lot", 2)
    assert "A" in tie.winners


def test_a_tie_above_or_below_the_last_seat_is_none():
    assert not count("dhondt", district([50, 50, 10, 10], 4)).ties


def test_decimals_tie_as_written():
    assert count("dhondt", district([0.3, 0.1], 3)).ties


def test_the_older_of_two_equal_candidates_is_elected():
    young, old = people(A=[50, 50])
    candidates = [young | {"tie_order": 1980}, old | {"tie_order": 1955}]
    [tie] = count("brazil", district([100], 1, candidates=candidates)).ties
    assert (tie.step, tie.winners, tie.broken_by) == ("candidate", ["A2 (A)"], "given-order")


def test_ties_in_constituencies_and_in_the_entitlement():
    constituencies = [{"id": "c", "votes": {"A": 5, "B": 5}}]
    ties = count("new-zealand", district([70, 70, 70, 70, 70, 70, 70], 0, constituencies=constituencies)).ties
    assert [(tie.step, tie.area) for tie in ties] == [("constituency", "c"), ("compensation", None)]


def test_a_tie_in_placing_levelling_seats():
    [tie] = count("norway", district([60, 35], 1, "N"), district([60, 35], 1, "S")).ties[:1]
    assert (tie.step, tie.between, tie.broken_by) == ("placing", ["B in N", "B in S"], "lot")


def test_a_tied_biproportional_table_ends_and_is_drawn_fairly():
    districts = district([10, 10], 1, "N"), district([10, 10], 1, "S")
    rules = {"preset": "zug", "biproportional": {"strongest_gets_seat": False}}
    counts = [count(rules, *districts, seed=seed) for seed in range(100)]
    assert all(each.seats == {"A": 1, "B": 1} and len(each.ties) == 1 for each in counts)
    assert 35 < sum(each.districts[0].seats["A"] for each in counts) < 65


def test_a_tie_among_very_many_lists_is_settled_at_once():
    allocation = count("dhondt", district({f"L{number}": 7 for number in range(2000)}, 1000))
    assert Counter(allocation.seats.values()) == {0: 1000, 1: 1000}


def test_a_tie_in_giving_back_a_swedish_seat():
    rules = {"preset": "sweden", "compensation": {"levelling_seats": 0}}
    small = [district([95, 5], 3, name) for name in "NS"]
    allocation = count(rules, district([5500, 4500], 5, "Big"), *small)
    assert allocation.seats == {"A": 6, "B": 5}
    assert {(tie.step, *tie.between) for tie in allocation.ties} == {("giving-back", "A in N", "A in S")}
