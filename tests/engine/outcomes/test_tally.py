import jax
import numpy as np

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.outcomes.tally import Observer, prepare_observer
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Seats, Votes


def events(seats, votes, **party_c):
    """The mean of each event, for parties A, B and C and others in one district."""
    parties = (Party(id="A"), Party(id="B"), Party(id="C", **party_c))
    election = Election(rules="dhondt", parties=parties, districts=(District(id="All", seats=10),))
    ballot = lay_out(election, [dict.fromkeys(("A", "B", "C", "others"), 1)])
    seats, votes = np.int32(seats).T, np.float32(votes).T
    observe = jax.jit(Observer.observe)
    found, _ = observe(
        prepare_observer(election, ballot, 10), Votes(votes, votes), Seats(seats, seats, winners=seats[:1])
    )
    return jax.tree.map(lambda event: np.mean(np.asarray(event), axis=1).tolist(), found)


def test_half_the_seats_is_no_majority_and_is_reported_apart():
    seats = [[a, 10 - a, 0, 0] for a in (6, 5, 5, 4)]
    found = events(seats, seats)
    assert (found.majority[0], found.half[0]) == (0.25, 0.5)
    assert (found.largest[0], found.joint_largest[0]) == (0.25, 0.5)


def test_a_party_that_stays_away_lowers_the_majority_line():
    seats = [[5, 3, 2, 0], [4, 4, 2, 0], [1, 1, 8, 0], [5, 5, 0, 0]]
    assert events(seats, seats, takes_seats=False).majority == [0.25, 0, 0, 0]
