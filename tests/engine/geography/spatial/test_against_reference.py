"""The leaping kernels against the elector-by-elector processes. The references' runs stay in pytest's cache."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from tests.engine.geography.spatial.elections import THETA, seats, simulator, tables

pytestmark = pytest.mark.slow
EIGHT = (0.35, 0.3, 0.15, 0.08, 0.05, 0.04, 0.02, 0.01)
SIZES = {
    "even": [2000] * 100,
    "uneven": (2000 * np.random.default_rng(0).lognormal(0, 0.6, 100)).astype(int).tolist(),
    "tiny": [50] * 100,
    "few": [2000] * 5,
    "large": [20_000] * 100,
}
# The SD of seats that hardly vary is set by rare runs, and no affordable number of them pins it down.
LEAST_SD = 0.5


def case(kind, parameters, sizes="even", theta=THETA, batch=1):
    name = f"{kind}-{','.join(map(str, parameters))}-{sizes}-{len(theta)}-parties-batch-{batch}"
    return pytest.param(kind, parameters, sizes, theta, batch, id=name)


GRID = [
    *(case("polarization", [gamma]) for gamma in (0.5, 0.8, 0.9, 0.95, 1)),
    *(case("polarization", [0.9], sizes) for sizes in ("uneven", "tiny", "few", "large")),
    *(case("polarization", [0.9], batch=batch) for batch in (10, 100)),
    case("polarization", [0.9], theta=EIGHT),
    *(
        case("concentration", eta)
        for eta in ([0.5] * 3, [0.5, 0.95, 0.95], [0.95, 0.5, 0.95], [0.95] * 3, [1] * 3)
    ),
    *(case("concentration", [0.95, 0.7, 0.9], sizes) for sizes in ("uneven", "tiny", "few", "large")),
    case("concentration", [0.9] * 8, theta=EIGHT),
    *(case("community", pair) for pair in ([1, 0.5], [10, 0.9], [50, 0.5], [50, 0.99], [300, 0.1])),
    *(case("community", [20, 0.5], sizes) for sizes in ("uneven", "tiny", "few")),
    case("community", [20, 0.5], theta=EIGHT),
]


def outcomes(runs):
    """By run: each party's seats in 100, and last the winner's mean share."""
    return np.column_stack([100 * seats(runs) / runs.shape[1], (runs.max(2) / runs.sum(2)).mean(1)])


def reference_outcomes(folder, kind, parameters, sizes, totals, batch, runs):
    from tests.engine.geography.spatial import reference

    arguments = {
        "polarization": (np.full(len(sizes), float(parameters[0])), batch),
        "concentration": (np.float64(parameters),),
        "community": tuple(map(float, parameters)),
    }[kind]
    recipe = Path(reference.__file__).read_text() + repr(
        (kind, parameters, sizes, totals.tolist(), batch, runs)
    )
    path = folder / f"{hashlib.sha256(recipe.encode()).hexdigest()}.npy"
    if not path.exists():
        np.save(
            path, outcomes(getattr(reference, kind)(np.int64(sizes), np.int64(totals), *arguments, runs, 0))
        )
    return np.load(path)


@pytest.mark.parametrize(("kind", "parameters", "sizes", "theta", "batch"), GRID)
def test_leaps_match_single_electors(cache, kind, parameters, sizes, theta, batch):
    runs = {"few": 8000, "large": 500}.get(sizes, 1000)
    fast = simulator(kind, SIZES[sizes], theta, batch)
    leapt = outcomes(tables(fast, parameters, 128 if sizes == "few" else 32))
    single = reference_outcomes(
        cache.mkdir("spatial"), kind, parameters, SIZES[sizes], fast.totals[0], batch, runs
    )
    *seat_gaps, share_gap = np.abs(leapt.mean(0) - single.mean(0))
    varies = single.std(0) > LEAST_SD
    sd_gap = np.abs(leapt.std(0)[varies] / single.std(0)[varies] - 1).max(initial=0)
    print(f"seats {max(seat_gaps):.2f}, SD {sd_gap:.1%}, winner's share {share_gap:.4f}")
    assert max(seat_gaps) < 1
    assert sd_gap < 0.1
    assert (leapt.std(0)[~varies] < 1.2 * LEAST_SD).all()
    assert share_gap < 0.005
