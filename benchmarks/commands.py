"""The command line, from start to exit: the first run with no compiled kernel on disk, and a later one."""

import json
import os
import tempfile
import time

from benchmarks.harness import best_seconds
from tests import brasilia
from tests.official import official
from tests.running import seatcast
from tests.shared_data import DATA


def commands():
    uk = official("uk-2017").request | {"parties": ["Con", "Lab", "LD"]}
    poll = {"end_date": "2019-12-10", "percent": {"Con": 43, "Lab": 33, "LD": 12}}
    return {
        "--help": (["--help"], None),
        "allocate, Spain": (["allocate", "-"], official("spain-2019").request),
        "allocate, India": (["allocate", "-"], official("india-2019").request),
        "forecast, Brasília, a million draws": (["forecast", "-"], brasilia.REQUEST),
        "forecast, UK, 20,000 draws": (["forecast", "-"], {"election": uk, "polls": [poll], "draws": 20_000}),
        "backtest, 35 elections": (["backtest", DATA / "polls"], None),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder
        for label, (arguments, request) in commands().items():

            def run(arguments=arguments, request=request):
                seatcast(*arguments, input=json.dumps(request)).check_returncode()

            start = time.perf_counter()
            run()
            print(
                f"{label}: first {time.perf_counter() - start:.2f} s, then {best_seconds(run, 2):.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
