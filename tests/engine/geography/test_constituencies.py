"""The first votes of a mixed system."""

from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.geography.constituencies.refit import with_constituencies
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.geography.swing.settings import DEFAULTS
from seatcast.engine.geography.tiers import lay_tiers
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.history import PastElection
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Inputs
from tests.engine.geography.swing.drawing import TODAY, election, opinion

DRAWS, SEATS = 1000, 40
LISTS = {"A": 400_000, "B": 400_000, "C": 200_000}
CITY = [{"id": f"c{at}", "votes": {"C": 50_000, "A": 25_000, "B": 22_000}} for at in range(3)]


def country(parties="ABC", changes=None, **fields):
    """A's lead over B falls from 20 points to −19; they are level in c20."""
    seats = [
        {"id": f"c{at}", "votes": {"A": 13_750 - 125 * at, "B": 8750 + 125 * at, "C": 2500}}
        | (changes or {}).get(at, {})
        for at in range(SEATS)
    ]
    return election(
        parties,
        [{"id": "All", "seats": 0, "votes": LISTS, "constituencies": seats}],
        rules="new-zealand",
        **fields,
    )


@jax.jit
def _draw(tiers, lists):
    return tiers.draw(jax.random.key(1), lists, lists).constituencies


def first_votes(election, lists=LISTS, settings=DEFAULTS):
    """Shares by constituency, party and draw."""
    ballot = lay_out(election := election.canonical, [lists])
    table = ballot.constituencies
    drawn = _draw(
        lay_tiers(election, ballot, settings), np.float32(ballot.districts.votes)[:, None].repeat(DRAWS, 1)
    )
    shares = np.zeros((SEATS, len(ballot.names), DRAWS))
    np.add.at(shares, (table.contest, table.party), np.asarray(drawn))
    return shares


def p_win(shares, seat, party):
    return (shares[seat].argmax(axis=0) == party).mean()


def test_a_party_errs_together_everywhere_and_more_so_in_a_region():
    def correlation(changes):
        return np.corrcoef(first_votes(country(changes=changes))[:2, 2])[0, 1]

    apart = {"votes": {"A": 6000, "B": 4000, "C": 15_000}}
    assert correlation({}) > 0.1
    assert correlation(dict.fromkeys((0, 1), apart | {"region": "Hills"})) > 0.03 + correlation(
        dict.fromkeys((0, 1), apart)
    )


def test_the_scatter_multiplies_the_errors():
    none, usual, twice = (first_votes(country(first_vote_scatter=size))[10, 0] for size in (0, 0.12, 0.24))
    assert none == pytest.approx(0.5)
    assert twice.std() == pytest.approx(2 * usual.std(), rel=0.1)


def test_a_sitting_member_counts_and_an_open_seat_costs():
    sitting, unknown, open_seat = (
        p_win(first_votes(country(changes={19: {"incumbent": who}})), 19, 0) for who in ("a", None, "None")
    )
    assert sitting > unknown > open_seat + 0.05


def test_only_the_nominated_stand_and_an_ally_takes_over():
    pact = {10: {"standing": ["B", "C"]}}
    alone = first_votes(country(changes=pact))
    allied = first_votes(country([{"id": "A", "bloc": "Left"}, "B", {"id": "C", "bloc": "left"}], pact))
    assert not alone[10, 0].any()
    assert p_win(alone, 10, 2) < 0.01
    assert p_win(allied, 10, 2) > 0.5


def test_a_party_that_has_grown_can_win_where_it_did_not_stand():
    gap = {at: {"votes": {"A": 12_500, "B": 12_500}} for at in range(10)}
    assert p_win(first_votes(country(changes=gap)), 0, 2) < 0.01
    assert p_win(first_votes(country(changes=gap), {"A": 20, "B": 20, "C": 60}), 0, 2) > 0.3


def test_a_member_who_has_left_the_holder_may_keep_the_seat():
    shares = first_votes(country(changes={10: {"incumbent": "Jo Reed"}}))
    assert 0.05 < p_win(shares, 10, 3) < 0.5


def test_declared_constituencies_teach_how_tickets_are_split():
    def declared(at):
        votes = {"A": 11_750 - 125 * at, "B": 10_750 + 125 * at, "C": 2500}
        return {
            "votes": votes,
            "counted_percent": 100,
            "previous_votes": country().districts[0].constituencies[at].votes,
        }

    shares = first_votes(country(changes={at: declared(at) for at in range(1, SEATS, 2)}))
    assert shares[1, 0] == pytest.approx(0.465)
    assert shares[10, 0].mean() == pytest.approx(0.42, abs=0.015)


def test_a_refit_finds_the_sizes_that_made_the_results():
    sizes = replace(DEFAULTS.constituencies, own=0.1, split=0.3, size_sd=0)
    before = country()
    drawn = first_votes(before, settings=replace(DEFAULTS, constituencies=sizes))
    history = [
        PastElection(
            id=str(draw),
            election=before,
            polls=(),
            percent={"A": 40, "B": 40, "C": 20},
            first_votes={
                "All": {f"c{at}": dict(zip("ABC", drawn[at, :, draw], strict=False)) for at in range(SEATS)}
            },
        )
        for draw in range(20)
    ]
    refit = with_constituencies(None, history, DEFAULTS, general=True)
    fitted = refit(None)[0].constituencies
    assert (fitted.own, fitted.split) == pytest.approx((0.1, 0.3), rel=0.3)
    assert refit(0)[0] == DEFAULTS


@pytest.mark.parametrize(
    "districts",
    [
        [{"id": "All", "seats": 0}],
        [{"id": "All", "seats": 630}],
        [{"id": "City", "seats": 0}, {"id": "Land", "seats": 0, "constituencies": []}],
        [
            {"id": "City", "seats": 0, "electors": 2_000_000},
            {"id": "Land", "seats": 0, "electors": 2_000_000, "constituencies": []},
        ],
    ],
)
def test_a_few_constituencies_give_neither_list_votes_nor_a_size(districts):
    race = resolve(election("ABC", [{"constituencies": CITY} | one for one in districts], rules="germany"))
    assert not race.past.has_votes.any()
    assert np.ptp(race.places.size) == 0


def test_all_constituencies_stand_in_for_list_votes_but_not_for_a_party_with_few_candidates():
    def region(id, green):
        seats = [
            {"id": f"c{at}", "votes": {"A": 6000, "B": 4000} | ({"C": 3000} if at < green else {})}
            for at in range(9)
        ]
        return {"id": id, "seats": 0, "constituencies": seats}

    past = resolve(election("ABC", [region("East", 1), region("West", 0)], rules="scotland")).past
    assert past.share("A")[1] == pytest.approx(0.6)
    assert past.stands(["C"]).all()


def test_a_few_declared_constituencies_hardly_move_the_list_vote():
    parties = [
        {"id": name, "previous_percent": percent} for name, percent in zip("ABC", (50, 44, 5), strict=True)
    ]
    sample = election(parties, [{"id": "All", "seats": 0, "constituencies": CITY}], rules="germany")
    rows = [
        {"district": "All", "constituency": seat["id"], "party": party, "votes": votes}
        for seat in CITY
        for party, votes in {"C": 75_000, "A": 12_000, "B": 10_000}.items()
    ]
    polls = opinion({"A": 50, "B": 44, "C": 5}, sd=0.015)
    spread = Swing().fit(Inputs(election=sample, as_of=TODAY, tables={"results": pd.DataFrame(rows)}), polls)
    lists = jax.jit(lambda sampler, key: sampler.draw(key, polls.sampler.draw(key, 256)).shares)(
        spread.sampler.lists, jax.random.key(0)
    )
    assert float(lists[2].mean()) == pytest.approx(0.05, abs=0.01)
