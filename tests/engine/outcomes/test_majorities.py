from itertools import combinations

import numpy as np
import pytest

from seatcast.engine.outcomes.majorities import likeliest_majorities
from tests.engine.outcomes.given_draws import draws_of


def random_house(parties, seats, decay, draws=2000):
    random = np.random.default_rng(parties)
    sizes = decay ** np.arange(parties)
    return random.multinomial(seats, random.dirichlet(400 * sizes / sizes.sum(), draws)).T


def chance_of_minimal(seats, rows):
    held, house = seats[list(rows)], seats.sum(axis=0)
    return np.mean((2 * held.sum(axis=0) > house) & (2 * (held.sum(axis=0) - held.min(axis=0)) <= house))


@pytest.mark.parametrize(("parties", "decay"), [(3, 0.8), (7, 0.7), (11, 0.8), (14, 0.8)])
def test_the_list_is_the_top_of_an_exhaustive_search(parties, decay):
    seats = random_house(parties, 150, decay, draws=1000)
    subsets = [rows for size in range(1, 8) for rows in combinations(range(parties), size)]
    best = sorted(filter(None, (chance_of_minimal(seats, rows) for rows in subsets)), reverse=True)

    found = likeliest_majorities(draws_of(seats))

    assert [majority.p_minimal for majority in found] == best[:10]


@pytest.mark.parametrize(("parties", "decay"), [(20, 0.98), (200, 0.999)])
def test_a_splintered_house_still_gets_true_minimal_majorities(parties, decay):
    seats = random_house(parties, 2000, decay)

    found = likeliest_majorities(draws_of(seats))

    assert len(found) == 10
    for majority in found:
        assert (
            majority.p_minimal == chance_of_minimal(seats, [int(name[1:]) for name in majority.parties]) > 0
        )


def test_a_party_that_stays_away_is_in_no_majority():
    found = likeliest_majorities(draws_of([[4], [3], [1], [2]], absent=[3]))

    assert [majority.parties for majority in found] == [("P0", "P2"), ("P0", "P1")]


def test_an_empty_house_has_no_majority():
    assert likeliest_majorities(draws_of([[0, 0], [0, 0]])) == []
