import pytest

from seatcast.features.allocations.allocation import LastSeat
from seatcast.wording import for_operator
from tests.engine.counting.counting import count, district, people, refusal, seats


@pytest.mark.parametrize(
    ("rules", "votes", "size", "expected"),
    [
        ("dhondt", [90, 0, 40], 3, [2, 0, 1]),
        ("dhondt", [100, 16, 15, 14], 6, [6, 0, 0, 0]),
        ("hare", [3.9, 3.1, 3.0], 20, [8, 6, 6]),
        ("droop", [0.5, 0.3, 0.2], 10, [5, 3, 2]),
        ("dhondt", [2**24 + 1, 2**24], 1, [1, 0]),
        ("plurality", [40, 41, 19], 1, [0, 1, 0]),
        ("winner-takes-all", [40, 41, 19], 29, [0, 29, 0]),
        ({"method": {"type": "dhondt", "most_seats": 1}}, [900, 50, 40, 10], 3, [1, 1, 1, 0]),
    ],
)
def test_small_counts(rules, votes, size, expected):
    assert seats(rules, district(votes, size)) == expected


@pytest.mark.parametrize("limit", [{"list_lengths": {"A": 1}}, {"candidates": people(A=[100])}])
def test_a_list_wins_no_more_seats_than_it_has_candidates(limit):
    assert seats("dhondt", district([100, 20, 9], 4, **limit)) == [1, 2, 1]


def test_seats_that_no_list_can_fill_are_vacant():
    allocation = count("hare", district([100, 20], 4, list_lengths={"A": 1, "B": 1}))
    assert (allocation.house, allocation.vacant) == (2, 2)


def test_a_quota_that_hands_out_one_seat_too_many_takes_it_from_the_smallest_remainder():
    # The quota of 50.2 rounds to 50, which fits five times.
    assert seats("slovakia", district([151, 100], 4)) == [3, 1]


def test_sums_and_none_of_the_above_never_win():
    votes = {"Others": 50, "NOTA": 30, "A": 12, "B": 8}
    for rules in ("plurality", "dhondt", "hare"):
        won = count(rules, district(votes, 1), parties=[{"id": "NOTA", "can_win": False}]).seats
        assert won == {"Others": 0, "NOTA": 0, "A": 1, "B": 0}


def test_an_alias_is_counted_as_its_party_and_a_lookalike_is_pointed_out():
    districts = (
        district({"Green": 3, "A": 97}, 10, "N"),
        district({"GREEN": 3, "Greens": 9, "A": 88}, 10, "S"),
    )
    rules = {"preset": "dhondt", "threshold_percent": 5}
    assert count(rules, *districts, parties=[{"id": "Green", "aliases": ["Greens"]}]).seats["Green"] == 1
    assert "'GREEN', 'Green' are counted apart" in for_operator(count(rules, *districts).warnings)[0]


def test_allies_pool_their_votes_and_share_the_seats_inside():
    votes = district([100, 30, 28], 3)
    assert seats("dhondt", votes) == [3, 0, 0]
    allocation = count("dhondt", votes, alliances=[["B", "C"]])
    assert allocation.seats == {"A": 2, "B": 1, "C": 0}
    assert allocation.districts[0].last_seat.next == "B + C"


def test_an_alliance_may_hold_in_one_district_only():
    north, south = district([100, 30, 28], 3, "N", alliances=[["B", "C"]]), district([100, 30, 28], 3, "S")
    assert seats("finland", north, south) == [5, 1, 0]


def test_an_israeli_pair_is_void_if_one_list_fails():
    votes, pair = district([5900, 3700, 300], 4), [["B", "C"]]
    assert seats({"preset": "israel", "threshold_percent": 3}, votes, alliances=pair) == [2, 2, 0]
    assert seats("israel", votes, alliances=pair) == [3, 1, 0]


def test_inside_a_finnish_alliance_personal_votes_decide():
    candidates = people(A=[50, 50], B=[12, 12, 12], C=[22])
    allocation = count("finland", district([100, 36, 22], 3, candidates=candidates), alliances=[["B", "C"]])
    assert allocation.seats == {"A": 2, "B": 0, "C": 1}
    assert [person.id for person in allocation.districts[0].elected] == ["A1", "A2", "C1"]


def test_a_dutch_majority_of_votes_gets_a_majority_of_seats():
    votes = district([5010, 2495, 2495], 150)
    assert seats("dhondt", district([5001, 4999], 150)) == [75, 75]
    assert seats("netherlands", district([5001, 4999], 150)) == [76, 74]
    assert seats("netherlands", district([5000, 5000], 150)) == [75, 75]
    assert seats("netherlands", votes) == seats("dhondt", votes)


@pytest.mark.parametrize(("grows", "expected"), [(False, [150, 90, 60]), (True, [170, 108, 72])])
def test_a_bonus_for_first_place_comes_from_the_house_or_on_top(grows, expected):
    rules = {"method": "hare", "bonus": {"when": "first", "seats": 50, "grows_house": grows}}
    assert seats(rules, district([40, 36, 24], 300)) == expected


@pytest.mark.parametrize("rules", ["dhondt", "sainte-lague", "norway", "plurality"])
def test_the_votes_needed_are_the_fewest_that_take_the_last_seat(rules):
    votes, size = {"A": 41_000, "B": 29_500, "C": 17_300, "D": 9_100}, 1 if rules == "plurality" else 7
    rules = {"preset": rules, "compensation": None}
    before = count(rules, district(votes, size))
    last = before.districts[0].last_seat

    def with_more(extra):
        return count(rules, district(votes | {last.next: votes[last.next] + extra}, size))

    after, short = with_more(last.votes_needed), with_more(last.votes_needed - 1)
    assert after.seats == before.seats | {
        name: before.seats[name] + n for name, n in [(last.party, -1), (last.next, 1)]
    }
    assert not after.ties
    assert short.ties or short.seats == before.seats


def test_the_last_seat_by_remainders():
    assert count("hare", district([460, 330, 210], 10)).districts[0].last_seat == LastSeat("A", "B", 31)


@pytest.mark.parametrize("rules", ["dhondt", "hare", "brazil", "germany", "zug", "winner-takes-all"])
def test_no_votes_at_all_are_refused(rules):
    assert "no votes at all" in refusal(rules, district([0, 0], 3))


def test_coalitions_add_up_seats_and_pool_no_votes():
    allocation = count(
        "dhondt", district([100, 40, 28], 3), parties=["B", "C"], coalitions={"Left": ["B", "C"]}
    )
    assert allocation.coalitions == {"Left": 1}


@pytest.mark.parametrize("rules", ["slovakia", "droop", "brazil-2010"])
@pytest.mark.parametrize("size", [60, 150, 300])
def test_whole_percentages_are_counted_as_shares_where_a_rounded_quota_cannot_work(rules, size):
    allocation = count(rules, district([60, 30, 10], size))
    assert list(allocation.seats.values()) == [0.6 * size, 0.3 * size, 0.1 * size]
    assert "counted as shares" in for_operator(allocation.warnings)[0]


def test_a_textbook_droop_quota_stays_rounded():
    # With the quota of 10 the remainders are 8, 6 and 6; unrounded, A's would be the smallest.
    allocation = count("droop", district([58, 26, 16], 10))
    assert (allocation.districts[0].last_seat.votes_needed, for_operator(allocation.warnings)) == (1, [])
    assert allocation.ties[0].between == ["B", "C"]
