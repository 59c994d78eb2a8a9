import numpy as np
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.race import resolve
from seatcast.engine.run.forecast import forecast
from seatcast.features.allocations.explain import allocate
from seatcast.features.forecasts.formats import upgrade
from seatcast.platform.validation import dump, validate
from tests.engine.resolved.test_invariance import asked

VOTES = {"A": 5000, "B": 3000, "C": 2900}


def election(parties="ABC", districts=({"votes": VOTES},), rules="dhondt", **fields):
    districts = [{"id": f"D{number}", "seats": 1} | district for number, district in enumerate(districts)]
    return {"rules": rules, "parties": list(parties), "districts": districts} | fields


def odds(declared, model, percent, **swing):
    stages = asked(
        declared | {"regions": {"South": ["D0"]}}, model, {"type": "swing"} | swing, percent=percent
    )
    return forecast(*stages, draws=200).odds


@pytest.mark.parametrize(
    ("totals", "electors", "sizes"),
    [
        ((100, 97, 103), None, (0.5, 0.3, 0.2)),
        ((100, 100, 71), None, (0.5, 0.3, 0.2)),
        ((1, 0.97, 100), None, (0.5, 0.3, 0.2)),
        ((1000, 970, 1030), None, (0.5, 0.3, 0.2)),
        ((50_000, 100, 1), None, (50_000, 30_000, 20_000)),
        ((50_000, 1000, 0), None, (50_000, 30_000, 20_000)),
        ((100, 97, 1000), (9000, 1000, 500_000), (6300, 700, 350_000)),
        ((100, 100, 100), (300, 400, 450), (210, 280, 315)),
        ((800, 100, 0), (1000, 2000, 500), (800, 1600, 400)),
        ((12, 30, 7), None, (12, 30, 7)),
        ((60, 100, 140), None, (60, 100, 140)),
        ((100, 1000, 4000), None, (100, 1000, 4000)),
        ((50_000, 30_000, 600), None, (50_000, 30_000, 600)),
        ((100, 98, 91), (120, 150, 100), (100, 98, 91)),
        ((50_000, 30_000, 990), (70_000, 40_000, 1400), (50_000, 30_000, 990)),
    ],
)
def test_shares_are_told_from_counts(totals, electors, sizes):
    districts = [
        {"seats": seats, "electors": number, "votes": {"A": 0.6 * total, "B": 0.4 * total}}
        for seats, total, number in zip((5, 3, 2), totals, electors or [None] * 3, strict=True)
    ]
    assert resolve(validate(Election, election("AB", districts))).places.size == pytest.approx(sizes)


def test_percent_that_adds_up_to_97_is_still_percent():
    districts = [
        {"seats": 90, "electors": 9_000_000, "votes": {"A": 60, "B": 40}},
        {"seats": 10, "electors": 1_000_000, "votes": {"A": 20, "B": 77}},
    ]
    big = odds(election("AB", districts), "fixed", {"A": 56, "B": 44}, noise=0).districts[0]
    assert big.parties[0].percent.mean == pytest.approx(60, abs=0.2)


def test_constituencies_won_under_an_alias_are_the_partys():
    district = {"seats": 120, "votes": {"Old": 40e4, "B": 45e4, "C": 15e4}, "constituency_seats": {"old": 35}}
    declared = election([{"id": "A", "aliases": ["Old"]}, "B", "C"], [district], "new-zealand")
    parties = odds(declared, "fixed", {"A": 40, "B": 45, "C": 15}).parties
    assert {party.id: party.seats.mean for party in parties} == {"A": 48, "B": 54, "C": 18}


def test_an_ally_too_small_to_win_still_brings_its_votes():
    first = {"votes": {"A": 48_500, "B": 49_500, "Local": 2000}, "alliances": [["a", "LOCAL"]]}
    declared = election("AB", [first, *[{"votes": {"A": 49_000, "B": 51_000}}] * 9])
    parties = odds(declared, "fixed", {"A": 48.95, "B": 50.85}, noise=0).parties
    assert {party.id: party.seats.mean for party in parties if party.seats.mean} == {"A": 1, "B": 9}


@pytest.mark.parametrize(
    ("party", "wins", "warned"),
    [
        ({"id": "Andre", "can_win": True}, True, []),
        ({"id": "Others", "can_win": True}, True, []),
        ({"id": "Andre", "can_win": False}, False, []),
        ({"id": "Andre"}, True, ["taken_for_a_party"]),
        ({"id": "Rest"}, True, ["taken_for_a_party"]),
        ({"id": "Sonstige"}, False, ["taken_for_a_sum"]),
        ({"id": "Others"}, False, []),
    ],
)
def test_can_win_beats_the_words_for_the_rest(party, wins, warned):
    percent = {party["id"]: 60, "B": 40}
    declared = election([party, "B"], [{"votes": percent}], "plurality")
    count = allocate(validate(Election, declared))
    assert (count.seats[party["id"]], [notice.code for notice in count.warnings]) == (wins, warned)
    parties = odds(declared | {"districts": [{"id": "D0", "seats": 1}]}, "dirichlet", percent).parties
    assert {each.id: each.seats.mean for each in parties}["B"] == (not wins)


def test_others_in_a_released_snapshot_still_cannot_win():
    parties = [{"id": "A", "can_win": True}, {"id": "Others", "can_win": True}, {"id": "C", "can_win": False}]
    stored = validate(Election, upgrade({"election": election(parties)}, 1)["election"])
    assert list(map(stored.can_win, stored.party_ids)) == [True, False, False]


def test_coalitions_and_alliances_may_name_a_group():
    declared = election(
        groups={"Pair": ["b", "C"]}, alliances=[["pair"]], coalitions={"All": ["A", "Pair", "B"]}
    )
    count = allocate(validate(Election, declared))
    assert (count.seats, count.coalitions) == ({"A": 0, "B": 1, "C": 0}, {"All": 1})
    with pytest.raises(InvalidInput, match="at least 2"):
        validate(Election, election(alliances=[["A", "a"]]))


def test_an_election_is_kept_as_it_was_sent():
    sent = election([{"id": "A"}], [{"votes": {"a": 0.1, "A": 0.2}}], coalitions={"Alone": ["a"]})
    declared = validate(Election, sent)
    assert declared.canonical.districts[0].votes == {"A": 0.3}
    assert dump(declared, exclude_defaults=True) == sent


def test_a_stored_election_whose_names_now_clash_opens_and_is_refused_only_when_counted():
    votes = VOTES | {"a": 10}
    stored = validate(Election, election(districts=[{"votes": votes}], alliances=[["A", "B"], ["a", "C"]]))
    with pytest.raises(InvalidInput, match="'A' appears 2 times"):
        allocate(stored)


def test_a_name_that_two_parties_share_means_neither():
    roster = validate(Election, election([{"id": id, "name": "Greens"} for id in "AB"])).roster
    assert roster.find("Greens") is None


def test_heirs_split_only_where_both_stand():
    heir = {"previous_parties": ["union"], "previous_percent": 30}
    parties = [heir | {"id": "A"}, heir | {"id": "B", "previous_percent": 10, "stands_in": ["d1"]}, "C"]
    past = resolve(validate(Election, election(parties, [{"votes": {"Union": 4000, "C": 6000}}] * 2))).past
    assert past.shares("ABC") == pytest.approx(np.array([[0.4, 0, 0.6], [0.3, 0.1, 0.6]]))
    assert past.stands("ABC").tolist() == [[True, False, True], [True] * 3]


LEVELLED = {"method": "dhondt", "compensation": {"method": "dhondt", "levelling_seats": 2}}


@pytest.mark.parametrize(
    ("fields", "idle"),
    [
        ({}, []),
        ({"first_vote_scatter": 0, "candidate_scatter": 1}, ["first_vote_scatter", "candidate_scatter"]),
        ({"parties": [{"id": "A", "tie_order": 0}]}, ["tie_order"]),
        ({"parties": [{"id": "A", "tie_order": 0}], "rules": "poland"}, []),
        ({"districts": [{"votes": VOTES, "precincts_led": {"A": 3}}]}, ["precincts_led"]),
        ({"districts": [{"votes": VOTES, "second_votes_of": {"X": {"A": 3}}}]}, ["second_votes_of"]),
        (
            {"rules": LEVELLED | {"compensation": LEVELLED["compensation"] | {"least_to_trim": 2}}},
            ["least_to_trim"],
        ),
        ({"rules": {"preset": "denmark", "compensation": {"placing": "none"}}}, []),
    ],
)
def test_a_field_that_the_rule_or_the_districts_leave_idle_is_named(fields, idle):
    warnings = allocate(validate(Election, election(**fields))).warnings
    said = [each.values["options"] for each in warnings if each.code == "options_without_effect"]
    assert [name for names in said for name in names] == idle
