"""One large forecast on one worker, then on two, each pinned to a core."""

import tempfile

from benchmarks.harness import best_seconds, report
from tests import brasilia
from tests.running import Postgres, Process, Service

REQUEST = brasilia.REQUEST | {"draws": 120_000_000}


def main():
    with tempfile.TemporaryDirectory() as folder, Postgres() as database:
        url, results = database.new_database(), []

        def worker(core):
            return Process(folder, "worker", prefix=("taskset", "--cpu-list", core), database_url=url)

        with Service(folder, "--no-worker", database_url=url) as service, worker("0"):

            def run():
                results.append(service.api.run("/v1/forecasts", REQUEST)["parties"])

            one = best_seconds(run, repeats=1)
            with worker("1"):
                two = best_seconds(run, repeats=1)
        assert all(result == results[0] for result in results)
        report(f"{REQUEST['draws']:,} draws on two workers, with the same result", two, "one worker", one)


if __name__ == "__main__":
    main()
