"""The published figures, from draws that are written out here."""

from dataclasses import dataclass

import jax
import numpy as np
import pytest

from seatcast.engine.declared.election import Constituency, District, Election, Party
from seatcast.engine.declared.presets import DHONDT
from seatcast.engine.declared.rule import Rule
from seatcast.engine.outcomes.previous import holders, previous_seats
from seatcast.engine.outcomes.summary import summarise
from seatcast.engine.outcomes.tally import prepare_observer
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Seats, Votes
from tests.engine.counting.compiled import simulate


@dataclass
class Written:
    """Each draw is a table of votes and a table of seats for each district."""

    election: Election
    votes: list
    seats: list

    def summarise(self):
        ballot = lay_out(self.election, self.votes[0])
        contests, house = ballot.districts, sum(district.seats for district in self.election.districts)

        def by_candidacy(draws, dtype):
            places = zip(contests.contest, contests.party, strict=True)
            return np.array(
                [[draw[at].get(ballot.names[row], 0) for draw in draws] for at, row in places], dtype
            )

        votes, seats = by_candidacy(self.votes, np.float32), by_candidacy(self.seats, np.int32)
        members = (contests.party == np.arange(len(ballot.names))[:, None]).astype(np.int32)
        won = Seats(members @ seats, seats, winners=simulate(self.election, ballot, votes).winners)
        observer = prepare_observer(self.election, ballot, house)

        @jax.jit
        def count(votes, won):
            events, record = observer.observe(votes, won)
            empty = jax.tree.map(jax.numpy.asarray, observer.empty(events))
            return observer.add(empty, record.seats, events, np.ones(len(self.votes), bool)), record

        tally, record = jax.device_get(count(Votes(members @ votes / votes.sum(0), votes), won))
        tally = tally._replace(events=jax.tree.map(lambda event: event.sum(axis=-1), tally.events))
        return summarise(self.election, ballot, tally, jax.tree.map(np.array, record), len(self.votes))[0]


def election_of(rules, districts, parties="AB", **fields):
    parties = tuple(party if isinstance(party, Party) else Party(id=party) for party in parties)
    districts = tuple(
        District(id=f"D{n}", seats=seats, votes=votes) for n, (seats, votes) in enumerate(districts)
    )
    return Election(rules=rules, parties=parties, districts=districts, **fields)


def first_past_the_post(election, shares):
    """`shares` are A's percent, by draw and district."""
    votes = [[{"A": share, "B": 100 - share} for share in draw] for draw in shares]
    seats = [
        [
            {max(table, key=table.get): district.seats}
            for table, district in zip(draw, election.districts, strict=True)
        ]
        for draw in votes
    ]
    return Written(election, votes, seats).summarise()


def test_ten_seats_and_draws_of_6_5_5_and_4_give_a_majority_of_a_quarter_and_the_tie_apart():
    election = election_of("dhondt", [(10, {})], [Party(id="A", previous_seats=5), "B"])
    draws = [[{"A": seats, "B": 10 - seats}] for seats in (6, 5, 5, 4)]

    odds = Written(election, draws, draws).summarise()

    first, second = odds.parties
    assert (first.p_majority, first.p_half, first.p_largest, first.p_joint_largest) == (0.25, 0.5, 0.25, 0.5)
    assert (odds.house.majority, odds.house.p_hung, odds.house.p_tied) == (6, 0.5, 0.5)
    assert (first.seat_change.low, first.seat_change.p_more, first.seat_change.p_fewer) == (-1, 0.25, 0.25)
    assert (second.previous_seats, second.seat_change, second.first_places) == (None, None, None)
    assert odds.tipping_points == []


def test_gains_holds_and_close_races_follow_the_previous_winners():
    election = election_of("plurality", [(1, {"A": a, "B": 100 - a}) for a in (70, 52, 45)])

    odds = first_past_the_post(election, [[70, 55, 51], [70, 52, 45], [66, 48, 41], [65, 47, 40]])

    first, second = odds.parties
    assert [(district.holder, district.p_hold) for district in odds.districts] == [
        ("A", 1),
        ("A", 0.5),
        ("B", 0.75),
    ]
    assert vars(first.first_places) == {"holds": 1.5, "gains": 0.25, "losses": 0.5}
    assert (first.previous_seats, first.seat_change.mean, second.seat_change.mean) == (2, -0.25, 0.25)
    assert [(race.id, race.p_win) for race in odds.closest] == [("D1", (0.5, 0.5)), ("D2", (0.75, 0.25))]


def test_the_tipping_point_brings_each_draws_winner_to_a_majority_of_the_seats():
    election = election_of("winner-takes-all", [(seats, {}) for seats in (5, 2, 4, 4)])

    odds = first_past_the_post(
        election, [[70, 60, 55, 30], [70, 52, 55, 51], [70, 60, 45, 30], [70, 40, 45, 30]]
    )

    # In the third draw B has 8 of the 15 seats, and its narrowest win is D2.
    assert [(point.id, point.probability) for point in odds.tipping_points] == [("D2", 1)]


@pytest.mark.parametrize(
    ("votes", "holder"),
    [
        ({"Old": 50, "B": 40}, "A"),
        ({"Old": 30, "A": 30, "B": 40}, "B"),
        ({"b": 50, "Old": 40}, "B"),
        ({"Others": 60, "Local": 25, "B": 15}, "Local"),
        ({"A": 50, "B": 50}, None),
        ({}, None),
    ],
)
def test_a_holder_won_under_its_old_name_and_is_given_todays(votes, holder):
    election = election_of("plurality", [(1, votes)], [Party(id="A", previous_parties=("Old",)), "B"])

    assert holders(election) == [holder]


def test_previous_seats_are_unknown_where_a_district_has_no_votes():
    election = election_of("plurality", [(1, {"A": 2, "B": 1}), (1, {})])

    assert previous_seats(election, holders(election), "AB") == {}


def test_previous_seats_are_counted_as_they_were_won_and_then_handed_to_heirs():
    votes = {"A": 300, "Old": 160, "Older": 140, "Split": 300, "Local": 100}
    parties = [
        Party(id="A", previous_seats=9),
        Party(id="Merged", previous_parties=("Old", "Older")),
        *(Party(id=half, previous_parties=("Split",)) for half in ("X", "Y")),
        "New",
    ]
    election = election_of("dhondt", [(9, votes)], parties)

    seats = previous_seats(election, holders(election), [*election.party_ids, "Local"])

    # Counted as one list of 300, Merged would have had three.
    assert seats == {"A": 9, "Merged": 2, "New": 0, "Local": 1}


@pytest.mark.parametrize(("previous", "seats"), [({"A": 60, "B": 40}, {"A": 1, "B": 0}), ({}, {})])
@pytest.mark.parametrize("lists", [{"A": 55, "B": 45}, {}])
def test_a_constituencys_count_so_far_is_not_taken_for_its_previous_result(lists, previous, seats):
    counting = Constituency(id="c", votes={"A": 1, "B": 9}, counted_percent=10, previous_votes=previous)
    election = Election(
        rules=Rule(method=DHONDT, constituencies=True),
        parties=(Party(id="A"), Party(id="B")),
        districts=(District(id="D", seats=1, votes=lists, constituencies=(counting,)),),
    )

    assert holders(election) == ["A" if lists or previous else None]
    assert previous_seats(election, holders(election), "AB") == seats
