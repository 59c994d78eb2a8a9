import jax
import numpy as np
import pytest

from seatcast.engine.geography.tiers import lay_tiers
from tests.engine.counting.compiled import ballot_of, simulate
from tests.engine.counting.counting import district, people, request

DRAWS = 2000
SAFE, MARGINAL = {"A": 600, "B": 300, "C": 100}, {"A": 450, "B": 450, "C": 100}
SAFE_FOR_B = {"A": 300, "B": 600, "C": 100}


@jax.jit
def _draw(tiers, lists):
    return tiers.draw(jax.random.key(1), lists, lists)


def draw(election, lists):
    ballot = ballot_of(election)
    votes = _draw(lay_tiers(election, ballot), np.tile(np.float32(lists)[:, None], DRAWS))
    return ballot, votes


def mixed(*constituencies, lists=(400, 400, 200)):
    """The seats, and each constituency's odds, when the list votes move from 40, 40, 20 to `lists`."""
    inside = [{"id": f"c{number}", **each} for number, each in enumerate(constituencies)]
    rules = {"preset": "new-zealand", "compensation": {"house_seats": 3}}
    election = request(rules, district([400, 400, 200], 0, constituencies=inside))
    ballot, votes = draw(election, lists)
    seats = simulate(election, ballot, votes.lists, constituencies=votes.constituencies)
    table = ballot.constituencies
    odds = np.zeros((len(inside), len(ballot.names)))
    np.add.at(odds, (table.contest, table.party), seats.constituencies.mean(axis=1))
    return seats, odds[:, :3]


def test_constituency_winners_vary_and_the_house_with_them():
    seats, odds = mixed({"votes": MARGINAL}, {"votes": MARGINAL})
    assert odds == pytest.approx(np.array([[0.5, 0.5, 0]] * 2), abs=0.04)
    won = np.asarray(seats.constituencies[:2])
    assert ((seats.parties.sum(axis=0) == 4) == (won[0] == won[1])).all()
    assert set(seats.parties.sum(axis=0)) == {3, 4}


def test_first_votes_follow_their_lists():
    _, odds = mixed({"votes": SAFE}, {"votes": SAFE_FOR_B}, lists=(280, 520, 200))
    assert odds[:, 1] == pytest.approx([0.5, 1], abs=0.1)


def test_a_declared_or_called_constituency_is_certain():
    declared = {"votes": {"A": 500, "B": 499, "C": 1}, "counted_percent": 100, "called": "B"}
    _, odds = mixed(declared, {"votes": SAFE, "called": "C"}, lists=(250, 500, 250))
    assert odds.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_early_votes_count_for_less_than_late_ones():
    so_far = {"votes": {"A": 40, "B": 50, "C": 10}, "previous_votes": SAFE}
    early, late = (mixed(so_far | {"counted_percent": done}, {"votes": SAFE_FOR_B})[1] for done in (1, 90))
    assert early[0, 1] < 0.15
    assert late[0, 1] > 0.99


@pytest.mark.parametrize(("scale", "personal"), [(1, 0.8), (0.001, 1)])
def test_candidates_share_their_lists_personal_votes(scale, personal):
    candidates = people(A=[500 * scale, 150 * scale, 150 * scale])
    election = request("dhondt", district([1000, 400], 3, candidates=candidates))
    ballot, votes = draw(election, [2000, 900])
    assert np.asarray(votes.candidates).sum(axis=0) == pytest.approx(2000 * personal, rel=1e-5)
    chances = simulate(election, ballot, votes.lists, votes.candidates).candidates.mean(axis=1)
    assert chances.sum() == pytest.approx(2)
    assert chances == pytest.approx([0.99, 0.5, 0.5], abs=0.04)
