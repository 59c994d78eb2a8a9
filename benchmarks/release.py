"""What a desk waits for, through HTTP, beside an earlier commit in the same run.

python -m benchmarks.release [COUNTRY ...] [--commit 4f4e600] [--rounds 1]
"""

import argparse
import copy
import math
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.countries import COUNTRIES, request
from benchmarks.harness import seconds
from tests.running import Service, until

DRAWS = 20_000
IDLE_SECONDS, IDLE_LOAD = 2, 0.2


def await_idle(service: Service) -> None:
    """A desk's pause between two steps, in which a service may get ready for the next."""

    def worked() -> float:
        parent = psutil.Process(service.process.pid)
        return sum(sum(process.cpu_times()[:2]) for process in (parent, *parent.children()))

    before = -math.inf
    while (now := worked()) - before > IDLE_LOAD * IDLE_SECONDS:
        before = now
        time.sleep(IDLE_SECONDS)


def waits(source: Path, body: dict) -> dict[str, float]:
    election, prefix = copy.deepcopy(body["election"]), ("env", f"PYTHONPATH={source}")
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(folder, prefix=prefix, warm_kernels=True) as service,
    ):
        api, found = service.api, {}
        until(lambda: api.get("/ready").is_success)
        await_idle(service)
        url = f"/v1/elections/{(stored := api.put_election(election, body['polls']))}"

        def forecast(seed: int = 0) -> float:
            return seconds(lambda: api.forecast(stored, model="dirichlet", draws=DRAWS, seed=seed))

        found["first"] = forecast()
        await_idle(service)
        found["warm"] = min(map(forecast, range(1, 6)))

        district = election["districts"][len(election["districts"]) // 2]
        election["coalitions"] = {"pact": [party["id"] for party in election["parties"][1:3]]}
        api.expect(200, api.put(url, json=election))
        found["a coalition more"] = forecast()
        district["votes"]["Newcomer"] = max(district["votes"].values()) // 2
        api.expect(200, api.put(url, json=election))
        found["a candidate more"] = forecast()

        await_idle(service)
        result = "".join(
            f'"{district["id"]}","{name}",{votes}\n' for name, votes in district["votes"].items()
        )
        api.put(f"{url}/results", content=f"district,party,votes\n{result}".encode()).raise_for_status()
        found["first result"] = forecast()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("countries", nargs="*", default=list(COUNTRIES))
    parser.add_argument("--commit", default="4f4e600")
    parser.add_argument("--rounds", type=int, default=1, help="take turns this often, and keep the best")
    options, root = parser.parse_args(), Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", options.commit, "service"], cwd=root)
        subprocess.run(["tar", "x"], input=archive, cwd=earlier, check=True)
        for country in options.countries:
            body = request(COUNTRIES[country][0])
            runs = [waits(Path(folder, "service"), body) for folder in (earlier, root) * options.rounds]
            then, now = ({step: min(run[step] for run in runs[at::2]) for step in runs[0]} for at in (0, 1))
            for step, wait in now.items():
                print(
                    f"{country}, {step}: {wait:.2f} s against {then[step]:.2f} s, {wait / then[step]:.0%}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
