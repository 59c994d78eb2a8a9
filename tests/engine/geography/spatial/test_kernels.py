import numpy as np
import pytest

from seatcast.engine.geography.spatial.statistics import describe, distance, summarise
from tests.engine.geography.spatial.elections import THETA, seats, simulator, tables, winners_share

TEN_MILLION = [100_000] * 100
TWO, FOUR = (0.6, 0.4), (0.4, 0.3, 0.2, 0.1)
# Mitra (2026, PLoS ONE e0344018), Table 1, which a batch of 10 reproduces; then an elector-by-elector run
# with a batch of 1.
POLARIZATION = [
    (TWO, 0.8, (100, 0), (98.4, 1.6)),
    (TWO, 0.9, (84, 16), (76.7, 23.3)),
    (TWO, 0.95, (73, 27), (65.2, 34.8)),
    (THETA, 0.8, (94, 6, 0), (91.1, 8.9, 0)),
    (THETA, 0.9, (74, 23, 3), (64.0, 28.2, 7.9)),
    (THETA, 0.95, (58, 30, 12), (51.1, 32.7, 16.2)),
    (FOUR, 0.8, (97, 3, 0, 0), (93.7, 6.3, 0, 0)),
    (FOUR, 0.9, (75, 20, 4, 1), (65.4, 24.4, 7.5, 2.7)),
    (FOUR, 0.95, (55, 26, 14, 5), (47.1, 29.8, 15.6, 7.5)),
]
# Elector by elector, as are the figures for communities.
CONCENTRATION = [
    (TWO, (0.5, 0.95), (81.2, 18.8)),
    (TWO, (0.95, 0.5), (83.0, 17.0)),
    (TWO, (0.95, 0.95), (71.8, 28.2)),
    (THETA, (0.5, 0.95, 0.95), (67.8, 27.3, 4.8)),
    (THETA, (0.95, 0.5, 0.95), (63.9, 29.0, 7.2)),
    (THETA, (0.95, 0.95, 0.95), (60.0, 32.6, 7.4)),
    (FOUR, (0.5, 0.5, 0.95, 0.95), (91.8, 0, 7.9, 0.3)),
    (FOUR, (0.5, 0.95, 0.95, 0.95), (67.4, 25.2, 7.0, 0.3)),
    (FOUR, (0.95, 0.95, 0.95, 0.95), (58.8, 30.5, 9.9, 0.8)),
]
COMMUNITY = [
    ((2, 0.5), (48.0, 34.8, 17.1), 0.685),
    ((10, 0.5), (59.4, 32.0, 8.6), 0.530),
    ((50, 0.5), (77.7, 21.5, 0.8), 0.467),
    ((50, 0.1), (78.4, 21.1, 0.6), 0.465),
]


def padded(values):
    """A party with no votes changes nothing, so every case can share the kernel for four."""
    return np.pad(np.float64(values), (0, 4 - len(values)))


def mean_seats(kind, theta, parameters, batch=1):
    return seats(tables(simulator(kind, TEN_MILLION, padded(theta), batch), parameters, 2)).mean(0)[
        : len(theta)
    ]


def assert_near(gaps, most):
    gaps = np.abs(np.concatenate(gaps))
    print(f"mean gap {gaps.mean():.2f}, largest {gaps.max():.2f}")
    assert gaps.max() < most
    assert gaps.mean() < 1.5


def test_polarization_in_batches_of_ten_gives_the_published_seats():
    assert_near(
        [mean_seats("polarization", t, [gamma], 10) - seats for t, gamma, seats, _ in POLARIZATION], 4
    )


def test_polarization_gives_the_seats_of_single_electors():
    assert_near([mean_seats("polarization", t, [gamma]) - seats for t, gamma, _, seats in POLARIZATION], 4)


def test_concentration_gives_the_seats_of_single_electors():
    assert_near([mean_seats("concentration", t, padded(eta)) - seats for t, eta, seats in CONCENTRATION], 6)


@pytest.mark.parametrize(("parameters", "expected", "share"), COMMUNITY)
def test_communities_give_the_seats_and_shares_of_single_electors(parameters, expected, share):
    runs = tables(simulator("community", TEN_MILLION, padded(THETA)), parameters, 4)
    print(seats(runs).mean(0)[:3] - expected, winners_share(runs) - share)
    assert seats(runs).mean(0)[:3] == pytest.approx(expected, abs=1.5)
    assert winners_share(runs) == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("kind", ["polarization", "community", "concentration"])
@pytest.mark.parametrize("theta", [FOUR, (0, 1, 0, 0), (0.999, 0.000999, 0, 0.000001)])
def test_every_table_meets_its_sizes_and_totals_exactly(kind, theta):
    rng = np.random.default_rng(0)
    sizes = [0, 1, 2, 31, 33, 200_000, *rng.integers(1, 100_000, 94)]
    parameters = rng.random((64, {"polarization": 1, "community": 2, "concentration": 4}[kind]))
    parameters[:8], parameters[8:16] = 0, 1
    if kind == "community":
        parameters[:, 0] = rng.permutation(np.geomspace(0.01, 1e5, 64))
    election = simulator(kind, sizes, theta)
    runs = tables(election, parameters)
    assert runs.min() >= 0
    assert (runs.sum(2) == sizes).all()
    assert (runs.sum(1) == election.totals).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "parameters"), [("polarization", [0.9]), ("community", [9, 0.9]), ("concentration", [0.9] * 3)]
)
def test_counts_beyond_the_reach_of_float32_are_exact(kind, parameters):
    sizes = [90_000_001 + 7 * at for at in range(20)]
    election = simulator(kind, sizes)
    runs = tables(election, parameters)
    assert (runs.sum(2) == sizes).all()
    assert (runs.sum(1) == election.totals).all()
    assert runs.min() >= 0


def test_a_district_s_place_in_the_list_changes_nothing():
    runs = tables(simulator("polarization", TEN_MILLION, FOUR), [0.97], 4)
    # Filled in order, the last districts would have none of the smallest party, which runs out.
    assert runs[:, -10:, 3].mean() == pytest.approx(10_000, rel=0.1)


def test_the_statistics_of_a_small_table():
    votes = np.array([[[60, 40], [30, 70], [0, 0], [100, 100]]])
    found = describe(summarise(votes)[0], ["A", "B"])
    assert found.seats == {"A": 2, "B": 1}
    assert found.mean_percent["A"] == pytest.approx(140 / 3)
    assert found.sd_percent["B"] == pytest.approx(np.std([40, 70, 50], ddof=1))
    assert (found.winner_percent, found.winner_sd_percent) == pytest.approx((60, 10))
    assert found.district_sd_percent == pytest.approx([0, 0, 200**0.5, 800**0.5])
    assert distance(summarise(votes), summarise(votes[:, ::-1]), 2) == pytest.approx(0)
    assert distance(np.zeros(12), np.ones(12), 2) == 3
