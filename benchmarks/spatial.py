"""The spatial models against elector-by-elector Numba loops on all cores, and their growth with size.

python -m benchmarks.spatial [kernels] [growth] [delhi] [india]
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import best_seconds, report
from seatcast.engine.arrays.devices import cores
from tests.engine.geography.spatial.elections import real_election, simulator
from tests.running import Service

RUNS = 1024
PARAMETERS = {"polarization": [0.9], "concentration": [0.9] * 3, "community": [30, 0.5]}


def seconds_each(election, kind, runs=RUNS):
    """A simulation with its summary statistics, on all cores."""
    return best_seconds(partial(election.statistics, np.tile(PARAMETERS[kind], (runs, 1)), 0), 2) / runs


def kernels():
    from tests.engine.geography.spatial import reference

    arguments = {
        "polarization": (np.full(100, 0.9), 1),
        "concentration": (np.full(3, 0.9),),
        "community": (30.0, 0.5),
    }
    for kind in PARAMETERS:
        election = simulator(kind, [100_000] * 100)
        loop = partial(getattr(reference, kind), np.int64(election.sizes), np.int64(election.totals[0]))
        theirs = best_seconds(partial(loop, *arguments[kind], cores(), 0), 2) / cores()
        label = f"{kind}, 10 million electors in 100 districts, 1,000 simulations"
        report(label, 1000 * seconds_each(election, kind), "Numba", 1000 * theirs)


def growth():
    for kind in ("polarization", "concentration"):
        for districts, electors in ((543, 600_000), (543, 600_000_000), (100, 600_000_000)):
            each = seconds_each(simulator(kind, [electors // districts] * districts), kind, RUNS // 4)
            report(f"{kind}, {electors:,} electors in {districts} districts, 1,000 simulations", 1000 * each)


def through_http(election, jobs):
    """Each job on a service with no compiled kernels, and then again."""
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        id = service.api.put_election(election)
        for label, path, request in jobs(id):
            for state in ("first", "warm"):
                start = time.perf_counter()
                service.api.run(path, request)
                report(f"{label}, {state}", time.perf_counter() - start)


def delhi():
    def fits(id):
        return [
            (f"Delhi 2015, {kind} fit", f"/v1/elections/{id}/fits", {"geography": kind})
            for kind in PARAMETERS
        ]

    through_http(real_election("delhi-2015")[0], fits)


def india():
    election, percent = real_election("india-2019", None, others=True)
    request = {
        "model": {"type": "fixed", "percent": percent},
        "geography": {"type": "polarization", "gamma": 0.9},
    }
    label = "India 2019, every name declared, 1,000 draws"
    through_http(election, lambda id: [(label, "/v1/forecasts", request | {"election": id, "draws": 1000})])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernels, growth, delhi, india)}
    for name in sys.argv[1:] or parts:
        parts[name]()
