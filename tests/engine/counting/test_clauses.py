"""Clauses that are idle in most counts. Each case goes through the exact count and the compiled one."""

from dataclasses import asdict

import numpy as np
import pytest

from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.resolved.ballot import lay_out
from seatcast.features.allocations.explain import allocate
from seatcast.wording import for_operator
from tests.engine.counting.compiled import ballot_of, simulate
from tests.engine.counting.counting import (
    ONE_ROUND_PRESETS,
    count,
    district,
    in_order,
    refusal,
    request,
    seats,
    table,
)


def levelling(seats, **more):
    return {"preset": "denmark", "compensation": {"levelling_seats": seats, **more}}


def both(rules, *districts, **more):
    """The exact count, once the compiled one has agreed with it in every district."""
    election = request(rules, *districts, **more)
    ballot, exact = ballot_of(election), allocate(election)
    first = ballot.constituencies and ballot.constituencies.votes[:, None]
    fast = simulate(election, ballot, ballot.districts.votes[:, None], constituencies=first)
    for (at, name), slot in ballot.candidacies.items():
        assert fast.lists[slot, 0] == exact.districts[at].seats.get(name, 0)
        assert fast.parties[ballot.names.index(name), 0] == exact.seats.get(name, 0)
    return exact


def acted(allocation):
    return {clause.id: clause.parties for clause in allocation.clauses}


def test_a_danish_party_with_exactly_its_share_stays_out_of_the_recount():
    districts = (
        district([80, 80, 300, 40], 3, "X", region="X"),
        district([360, 390, 50, 40], 3, "Y", region="Y"),
    )
    allocation = both(levelling(2), *districts)
    assert (in_order(allocation.seats), acted(allocation)) == ([2, 3, 3, 0], {"overhang": ["C", "D"]})


def test_no_danish_party_gains_in_the_recount():
    # The first count gives 4, 5, 1, 5 and 1. Without E, which holds 2, it would be 3, 4, 2 and 5.
    allocation = both(levelling(6), district([400, 520, 170, 590], 8, "N"), district({"E": 90}, 2, "S"))
    assert in_order(allocation.seats) == [3, 5, 1, 5, 2]
    assert acted(allocation) == {"overhang": ["E"], "no-gain": ["C"]}


def test_danish_regions_get_the_seats_that_the_rule_names():
    districts = district([600, 410], 70, "N", region="north"), district([500, 510], 65, "S", region="south")
    given = count(levelling(40, region_seats={"North": 10, "South": 30}), *districts)
    assert (list(map(sum, table(given))), given.unplaced, for_operator(given.warnings)) == ([80, 95], {}, [])
    assumed = count("denmark", *districts)
    assert (list(map(sum, table(assumed))), assumed.seats) == ([91, 84], given.seats)
    assert "region_seats" in for_operator(assumed.warnings)[0]


def test_a_danish_party_of_one_region_is_served_before_that_region_fills():
    north = district({"A": 9000, "B": 8000, "C": 2100}, 2, "N", region="N")
    south = district({"A": 1000, "B": 900}, 4, "S", region="S")
    allocation = both(levelling(3, region_seats={"N": 1, "S": 2}), north, south)
    assert (table(allocation), allocation.unplaced) == ([[1, 1, 1], [3, 3]], {})


def test_greenland_elects_its_own_members_and_sways_no_levelling_seat():
    proper = district([5000, 3100, 205], 70, "N", region="N"), district([1000, 900, 0], 65, "S", region="S")
    greenland = district({"A": 900, "G": 1700}, 2, "Greenland", levelled=False)
    alone, allocation = count("denmark", *proper), both("denmark", *proper, greenland)
    assert table(allocation) == [*table(alone), [1, 1]]
    assert (allocation.house, allocation.vacant, for_operator(allocation.warnings)) == (
        177,
        0,
        for_operator(alone.warnings),
    )


def test_a_danish_individual_keeps_one_seat_and_the_parties_share_the_rest():
    districts = district({"A": 500, "B": 310, "Lone": 900}, 4, "N"), district({"A": 500, "B": 300}, 4, "S")
    allocation = both(levelling(6), *districts, parties=[{"id": "Lone", "individual": True}])
    assert allocation.seats == {"A": 8, "B": 5, "Lone": 1}


@pytest.mark.parametrize("absent", [{}, {"R": 0}])
def test_a_norwegian_party_needs_a_list_in_every_district(absent):
    north, south = district({"A": 5000, "B": 4000, "R": 1400}, 4), {"A": 5100, "B": 4100}
    allocation = both("norway", north, district(south | absent, 4, "Y"), parties=["R"])
    assert (allocation.seats["R"], acted(allocation)) == (0, {"every-district": ["R"]})
    assert any("stands_in" in warning for warning in for_operator(allocation.warnings))
    assert count("norway", north, district(south | {"R": 1}, 4, "Y")).seats["R"] == 1


def test_a_norwegian_party_that_stands_everywhere_qualifies_in_a_draw_with_no_vote_somewhere():
    election = request("norway", district([1, 1, 1], 4), district([1, 1, 1], 4, "Y"))
    ballot = ballot_of(election)
    votes = np.array([[5000, 4000, 1400], [5100, 4100, 0]])[ballot.districts.contest, ballot.districts.party]
    assert simulate(election, ballot, votes[:, None]).parties[2, 0] == 1


def test_so_does_one_that_a_report_on_the_night_leaves_out():
    election = request("norway", district([1, 1, 1], 4), district([1, 1, 1], 4, "Y"))
    ballot = lay_out(election, [{"A": 5000, "B": 4000, "C": 1400}, {"A": 5100, "B": 4100}])
    assert simulate(election, ballot, ballot.districts.votes[:, None]).parties[2, 0] == 1


def test_a_short_german_list_leaves_seats_empty():
    rules = {"preset": "germany", "compensation": {"house_seats": 20}}
    allocation = both(rules, district([600, 400], 0, constituency_seats={"A": 2}, list_lengths={"B": 5}))
    assert (allocation.seats, allocation.vacant) == ({"A": 12, "B": 5}, 3)
    assert acted(allocation) == {"short-list": ["B"]}
    short = district([300, 200], 0, "N", constituency_seats={"B": 1}, list_lengths={"B": 1})
    assert table(both(rules, short, district([300, 200], 0, "S"))) == [[6, 2], [6, 4]]


@pytest.mark.parametrize(("wins", "first"), [(40, 60), (63, 63)])
def test_a_short_list_in_new_zealand_leaves_seats_empty_beside_any_overhang(wins, first):
    votes = district([500, 400, 100], 0, constituency_seats={"A": wins, "B": 31}, list_lengths={"C": 8})
    allocation = both("new-zealand", votes)
    assert (in_order(allocation.seats), allocation.vacant) == ([first, 48, 8], 4)


def test_those_who_elect_a_german_independent_lose_their_second_votes():
    rules = {"preset": "germany", "bonus": None, "compensation": {"house_seats": 21}}

    def state(lone, **more):
        return district(
            [500, 450, 50], 0, constituencies=[{"id": "c", "votes": {"Lone": lone, "A": 110}}], **more
        )

    known = {"second_votes_of": {"Lone": {"A": 100, "C": 10}}}
    allocation = both(rules, state(120, **known))
    # C still passes: the threshold looks at every valid vote.
    assert (in_order(allocation.seats), acted(allocation)) == ([9, 10, 1, 1], {"second-votes": ["A", "C"]})
    assert both(rules, state(109, **known)).seats == count(rules, state(109)).seats
    unknown = count(rules, state(120))
    assert in_order(unknown.seats) == [10, 9, 1, 1]
    assert "second_votes_of" in for_operator(unknown.warnings)[-1]


def test_an_israeli_list_without_a_majority_stops_at_half_of_the_seats():
    votes = [499_000, 131_000, 106_000, 98_000, 90_000, 76_000]
    allocation = both("israel", district(votes, 120))
    assert (allocation.seats["A"], allocation.house, acted(allocation)) == (
        60,
        120,
        {"half-the-seats": ["A"]},
    )
    assert seats("israel", district([501_001, *votes[1:]], 120))[0] == 61


def test_an_israeli_pair_counts_as_one_list_for_that():
    rest = [131_000, 106_000, 98_000, 90_000, 76_000]
    pair = both("israel", district([300_000, 199_000, *rest], 120), alliances=[["A", "B"]])
    assert (pair.seats["A"] + pair.seats["B"], acted(pair)) == (60, {"half-the-seats": ["A + B"]})
    majority = count("israel", district([499_000, *rest], 120), alliances=[["A", "F"]])
    assert (majority.seats["A"], acted(majority)) == (61, {})


def test_a_scottish_tie_is_recounted_with_one_vote_added():
    allocation = both("scotland", district([70_000, 10_000], 0))
    assert (allocation.seats, allocation.ties[0].broken_by) == ({"A": 6, "B": 1}, "fewer-seats")


@pytest.mark.parametrize(
    ("name", "declared", "won"),
    [
        ("Individual", None, 1),
        ("Ann Reid (Ind)", None, 1),
        ("Ann Reid", True, 1),
        ("Independent Green Voice", None, 3),
        ("Independent", False, 3),
    ],
)
def test_a_scottish_individual_takes_one_seat(name, declared, won):
    region = district({"A": 100_000, "B": 60_000, name: 40_000}, 0, constituency_seats={"A": 9})
    allocation = count("scotland", region, parties=[{"id": name, "individual": declared}])
    assert (allocation.seats[name], allocation.house) == (won, 16)


def test_a_scottish_individual_who_won_a_constituency_takes_no_list_seat():
    region = district([100_000, 61_000, 40_000], 0, constituency_seats={"A": 8, "C": 1})
    assert in_order(both("scotland", region, parties=[{"id": "C", "individual": True}]).seats) == [9, 6, 1]


def test_a_strong_local_name_that_may_be_a_person_is_pointed_out():
    regions = district({"A": 90, "Ann Reid": 40, "Tiny": 1}, 0, "N"), district({"A": 90}, 0, "S")
    assert for_operator(count("scotland", *regions).warnings)[-1].startswith("Counted as lists: Ann Reid. ")


def test_spanish_ties_between_equal_lists_alternate_after_the_first_lot():
    def winners(**more):
        return "".join(count("spain", district([50, 50], n), **more).ties[0].winners[0] for n in (1, 3, 5, 7))

    assert {winners(seed=seed) for seed in range(12)} == {"ABAB", "BABA"}
    first_lot = [{"id": "B", "tie_order": 0}]
    assert winners(parties=first_lot) == "BABA"
    assert both("spain", district([50, 50], 3), parties=first_lot).ties[0].broken_by == "alternating"


def test_a_polish_tie_goes_to_the_list_that_led_in_more_polling_districts():
    led = {"N": {"A": 30, "B": 31}, "S": {"A": 2}}
    districts = [district([50, 50], 1, name, precincts_led=each) for name, each in led.items()]
    assert table(both("poland", *districts, parties=[{"id": "B", "tie_order": 0}])) == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("rules", "more", "words"),
    [
        ("poland", {"precincts_led": {"Z": 1}}, "districts[0].precincts_led: Unknown party 'Z'"),
        ("germany", {"second_votes_of": {"A": {"B": 1}}}, "'A' has a list"),
        ("germany", {"second_votes_of": {"Lone": {"Z": 1}}}, "Unknown party 'Z'"),
        ("germany", {"second_votes_of": {"Lone": {"B": 30}, "Solo": {"B": 11}}}, "'B' has fewer"),
        ("spain", {"levelled": False}, "no national levelling seats"),
        ("denmark", {"levelled": False}, "At least one must be `levelled`"),
    ],
)
def test_figures_that_cannot_be_meant_are_refused(rules, more, words):
    assert words in refusal(rules, district([60, 40], 5, **more))


LATER_FIELDS = {
    *("in_every_district", "no_gain_in_recount", "region_seats", "short_lists", "individuals"),
    *(
        "sets_aside_second_votes",
        "majority_needs_votes",
        "ranking",
        "runoff",
        "seats_by_votes",
        "remainders",
        "office",
    ),
}


def as_first_stored(name):
    """A preset with its threshold changed, as version 0.1.0 wrote it."""
    rule = asdict(PRESETS[name], dict_factory=lambda pairs: {k: v for k, v in pairs if k not in LATER_FIELDS})
    rule["ties"] = {"scotland": ["lot"], "spain": ["more-votes", "lot"]}.get(name, list(rule["ties"]))
    if name == "denmark":
        rule["compensation"]["placing"] = "none"
    return rule | {"preset": name, "threshold_percent": 1}


@pytest.mark.parametrize("name", ONE_ROUND_PRESETS)
def test_a_preset_that_was_stored_with_a_change_gains_the_later_clauses(name):
    today = request({"preset": name, "threshold_percent": 1}, district([1], 1))
    assert request(as_first_stored(name), district([1], 1)).rules == today.rules


def test_ties_that_were_chosen_stay():
    stored = as_first_stored("scotland") | {"ties": ["more-votes"]}
    assert request(stored, district([1], 1)).rule.ties == ("more-votes",)
    assert request({"preset": "scotland", "ties": ["lot"]}, district([1], 1)).rule.ties == ("lot",)
