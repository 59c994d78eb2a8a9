"""The count alone, from given first preferences and results."""

import datetime

import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.arrays.devices import compiled
from seatcast.engine.counting.transfers.model import fit_count
from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Inputs, Votes
from seatcast.platform.validation import validate

DRAWS = 512
# With 100,000 electors, 12,500 votes qualify and 25,000 can win outright.
FRENCH = {
    "three-way": {"Far": 20_000, "Left": 16_000, "Centre": 12_500},
    "duel": {"Far": 20_000, "Left": 16_000, "Centre": 12_499},
    "thin majority": {"Far": 24_999, "Left": 8_000, "Centre": 7_000},
    "outright": {"Far": 25_000, "Left": 8_000, "Centre": 7_000},
    "no threat": {"Left": 20_000, "Centre": 16_000, "Far": 13_000},
}
# The quota is 2,501.
WARD = {
    ("Red", "Ann"): 4200,
    ("Red", "Bob"): 1000,
    ("Blue", "Cy"): 2400,
    ("Green", "Di"): 1500,
    ("Ind", "Ed"): 900,
}


def _count(counter, votes):
    return counter.count(jax.random.key(0), votes)


def count(election, votes, as_of=datetime.date.max, **tables):
    election = validate(Election, election)
    ballot = lay_out(election, votes)
    fitted = fit_count(Inputs(election=election, as_of=as_of, tables=tables), ballot)
    lists = np.repeat(ballot.districts.votes[:, None], DRAWS, 1).astype(np.float32)
    return fitted.ballot, jax.device_get(compiled(_count)(fitted.counter, Votes(lists[:1], lists)))


def france(*later, withdrawn=(), kept=100, day=5):
    """By district and name: the chances of the second round and of the seat. The first round is declared."""
    election = {
        "rules": "france",
        "date": "2027-06-01",
        "parties": ["Far", {"id": "Left", "bloc": "front"}, {"id": "Centre", "bloc": "front"}],
        "pacts": [{"parties": ["front"], "against": ["Far"], "kept_percent": kept}],
        "districts": [{"id": id, "seats": 1, "electors": 100_000} for id in FRENCH],
    }
    rows = [
        {"district": id, "party": party, "votes": votes, "withdrawn": (id, party) in withdrawn}
        for id, table in FRENCH.items()
        for party, votes in table.items()
    ]
    ballot, seats = count(
        election, list(FRENCH.values()), datetime.date(2027, 6, day), results=pd.DataFrame([*rows, *later])
    )
    return {
        (list(FRENCH)[at], name): (seats.deciding.finalists[row].mean(), seats.lists[row].mean())
        for (at, name), row in ballot.candidacies.items()
    }


def second_round(district, percent, **votes):
    return [
        {"district": district, "party": party, "votes": count, "round": 2, "counted_percent": percent}
        for party, count in votes.items()
    ]


def test_the_french_thresholds_are_shares_of_the_register_and_meeting_them_is_enough():
    odds = france(kept=0)
    finalists = {id: sum(odds[id, party][0] for party in table) for id, table in FRENCH.items()}
    assert finalists == {"three-way": 3, "duel": 2, "thin majority": 2, "outright": 0, "no threat": 3}
    assert odds["outright", "Far"] == (0, 1)


def test_a_pact_takes_out_the_third_where_the_threat_is_and_a_known_list_replaces_it():
    assert france(kept=70)["three-way", "Centre"][0] == pytest.approx(0.3, abs=0.06)
    assert france()["three-way", "Far"][1] < france(kept=0)["three-way", "Far"][1] - 0.2
    listed = france(withdrawn={("no threat", "Centre")})
    assert (listed["no threat", "Centre"], listed["three-way", "Centre"][0]) == ((0, 0), 1)
    assert france(withdrawn={("no threat", "Centre")}, day=2)["three-way", "Centre"] == (0, 0)


def test_a_second_round_is_open_while_it_is_counted_and_exact_once_declared():
    odds = [
        france(*second_round("duel", part, Far=510 * part, Left=490 * part))["duel", "Far"][1]
        for part in (10, 95)
    ]
    assert 0.2 < odds[0] < 0.75 < 0.95 < odds[1]
    assert france(*second_round("duel", 100, Far=20_001, Left=20_000))["duel", "Far"] == (1, 1)
    assert france({"district": "duel", "party": "Far", "called": True, "round": 2})["duel", "Far"] == (1, 1)


def test_a_call_gives_way_to_an_outright_win():
    assert france({"district": "outright", "party": "Left", "called": True, "round": 2})[
        "outright", "Far"
    ] == (0, 1)


def test_a_second_round_with_a_stranger_in_it_is_left_out():
    assert france(*second_round("duel", 100, Far=20_001, Lefft=20_000)) == france()


def test_declared_second_rounds_teach_the_rest():
    after = [france(*second_round("three-way", 100, Far=far, Left=45_000 - far)) for far in (18_000, 26_000)]
    assert after[1]["duel", "Far"][1] > after[0]["duel", "Far"][1] + 0.4


def test_thresholds_on_the_register_need_electors_or_a_turnout():
    election = {"rules": "france", "parties": ["A", "B"], "districts": [{"id": "d", "seats": 1}]}
    with pytest.raises(InvalidInput, match="turnout_percent"):
        count(election, [{"A": 0.6, "B": 0.4}])


def ward(*later):
    election = {
        "rules": "ireland",
        "parties": ["Red", "Blue", "Green"],
        "districts": [{"id": "w", "seats": 3}],
    }
    rows = [{"party": party, "candidate": name, "votes": votes} for (party, name), votes in WARD.items()]
    votes = pd.DataFrame(rows).groupby("party")["votes"].sum().to_dict()
    ballot, seats = count(election, [votes], results=pd.DataFrame([*rows, *later]).assign(district="w"))
    assert (seats.parties.sum(0) == 3).all()
    return {
        person.id: chance
        for (_, person), chance in zip(ballot.candidates, seats.candidates.mean(1), strict=False)
    }


def test_a_surplus_carries_a_running_mate_past_a_rival_who_began_ahead():
    odds = ward()
    assert (odds["Ann"], odds["Cy"] > 0.97, odds["Ed"]) == (1, True, 0)
    assert 0.97 > odds["Bob"] > 0.5 > odds["Di"]


def test_a_later_count_or_a_call_overrules_the_table():
    later = {("Red", "Bob"): 1300, ("Blue", "Cy"): 2450, ("Green", "Di"): 2440, ("Ind", "Ed"): 1309}
    rows = [
        {"party": party, "candidate": name, "votes": votes, "round": 2}
        for (party, name), votes in later.items()
    ]
    odds = ward(*rows)
    assert (odds["Ann"], odds["Bob"], odds["Di"] > 0.95) == (1, 0, True)
    assert ward({"party": "Ind", "candidate": "Ed", "called": True, "round": 2})["Ed"] == 1


def test_a_party_wins_no_more_seats_than_it_has_candidates():
    def seats(**district):
        election = {
            "rules": "stv",
            "parties": ["Red", "Blue"],
            "districts": [{"id": "w", "seats": 3, **district}],
        }
        return count(election, [{"Red": 7000, "Blue": 1600, "Ind": 1400}])[1].parties[0].mean()

    assert seats(list_lengths={"Red": 1, "Blue": 3}) == 1
    assert seats() > 2
