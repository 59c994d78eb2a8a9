"""20 million draws of the Brasília forecast, from POST to fetched result, beside the Numba baseline."""

import subprocess
import sys
import tempfile

import psutil

from benchmarks.harness import best_seconds, report
from tests import brasilia
from tests.running import Service
from tests.shared_data import DATA

DRAWS = 20_000_000
BASELINE = DATA.parent / "baselines" / "numba_dirichlet.py"


def post_and_fetch(api, draws, meanwhile=lambda: None):
    url = api.post("/v1/forecasts", json=brasilia.REQUEST | {"draws": draws}).headers["location"]
    while not (job := api.get(url, headers={"Prefer": "wait=1"}).json())["result"]:
        assert job["error"] is None, job
        meanwhile()
    assert api.get(job["result"]).json()["draws"] == draws


def resident_megabytes(service):
    parent = psutil.Process(service.process.pid)
    return (
        sum(process.memory_full_info().pss for process in (parent, *parent.children(recursive=True))) / 2**20
    )


def main():
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        ours = best_seconds(lambda: post_and_fetch(service.api, DRAWS))
        theirs = float(subprocess.check_output([sys.executable, BASELINE, str(DRAWS)]))
        report(f"{DRAWS:,} draws", ours, "Numba", theirs)
        memory = []
        post_and_fetch(service.api, 5 * DRAWS, lambda: memory.append(resident_megabytes(service)))
        print(
            f"Memory of all the service's processes during {5 * DRAWS:,} draws: at most {max(memory):.0f} MB"
        )


if __name__ == "__main__":
    main()
