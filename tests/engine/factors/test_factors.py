from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy import sparse

from seatcast.engine.arrays.contests import bucket_contests
from seatcast.engine.factors.conditioning import Balance, Readings, condition
from seatcast.engine.factors.model import LEVEL, Factors, family

DISTRICTS, DRAWS, SHARED, OWN = 12, 20_000, 0.03, 0.02
CONTESTS = bucket_contests([{0: 1, 1: 1}] * DISTRICTS, 2)
UNITS, FIRST = len(CONTESTS.party), CONTESTS.party == 0
EVEN = np.sqrt(0.5) * CONTESTS.real


def factors(name="party"):
    return Factors(
        cell=CONTESTS.party,
        covariates={LEVEL: np.float32(CONTESTS.real)},
        families=(family(name, np.arange(3), SHARED),),
        own=np.float32(OWN * CONTESTS.real),
        size_sd=np.zeros((), np.float32),
    )


def first_shares(root):
    return (root**2 / CONTESTS.totals(root**2))[FIRST]


def conditioned(read, lead):
    """The first party's shares, once the first `read` districts have shown its root `lead` ahead."""
    none, seen = np.zeros(UNITS), CONTESTS.real & (CONTESTS.contest < read)
    root = EVEN + np.where(FIRST, lead, -lead) / 2
    readings = Readings(CONTESTS, seen, seen * root, factors().covariates, none, none, 1.0 * seen)
    learned = condition(factors(), EVEN, readings, Balance(sparse.csr_matrix((1, UNITS)), ()))
    draws = np.float32(EVEN)[:, None] + learned.first_draw(factors()).draw(jax.random.key(0), DRAWS)
    return np.asarray(first_shares(learned.update.apply(jax.random.key(1), draws)))


def test_draws_have_the_covariance_of_their_families():
    errors = np.asarray(factors().draw(jax.random.key(0), DRAWS))[CONTESTS.real]
    party = CONTESTS.party[CONTESTS.real]
    expected = SHARED**2 * np.equal.outer(party, party) + OWN**2 * np.eye(len(party))
    assert np.cov(errors) == pytest.approx(expected, abs=8e-5)
    assert factors().variance()[CONTESTS.real] == pytest.approx(expected.diagonal(), rel=1e-5)


def test_families_of_one_name_draw_the_same_factors():
    def shared(name):
        return replace(factors(name), own=np.zeros(UNITS, np.float32)).draw(jax.random.key(0), 500)[0]

    assert (shared("party") == shared("party")).all()
    assert abs(np.corrcoef(shared("party"), shared("other"))[0, 1]) < 0.15


def test_conditioning_on_nothing_changes_no_draw():
    before = first_shares(np.float32(EVEN)[:, None] + factors().draw(jax.random.key(0), DRAWS))
    assert conditioned(0, 0) == pytest.approx(np.asarray(before), abs=1e-6)


def test_readings_give_the_gaussian_posterior():
    read, lead = 4, 0.04
    shares = conditioned(read, lead)
    learned = SHARED**2 / (SHARED**2 + OWN**2 / read)
    # Near an even split, a share is 1/2 plus the lead in roots over √2.
    assert shares[:read] == pytest.approx(0.5 + lead / np.sqrt(2), abs=1e-3)
    assert shares[read:].mean() == pytest.approx(0.5 + learned * lead / np.sqrt(2), abs=1e-3)
    assert shares[read:].mean(0).std() == pytest.approx(
        np.sqrt((1 - learned) * SHARED**2 + OWN**2 / (DISTRICTS - read)), rel=0.1
    )
