"""Questions, charts, feeds and the page for the UK in 2015, through HTTP: `python -m benchmarks.newsroom`.

It reads ../shared/data. Each chart is asked for at a new width, so that it is drawn anew. The page is cached.
"""

import itertools
import statistics
import tempfile
import time
from typing import get_args

from benchmarks.past_seats import CASES, DATA
from seatcast.pages.gallery import ChartName
from tests.running import Service

PARTIES = ["Lab", "Green", "SNP", "PC", "LD", "SF", "DUP", "UKIP", "Con"]
QUESTION = {
    "ask": [{"parties": ["Con", "LD"], "majority": True}],
    "given": [{"district": "Nuneaton", "winner": "Con"}, {"parties": ["UKIP"], "percent": {"max": 14}}],
}
OF_RANKED_BALLOTS = ("runoff", "rounds", "preferred")
REPEATS = 7


def milliseconds(request):
    start = time.perf_counter()
    request().raise_for_status()
    return 1000 * (time.perf_counter() - start)


def show(label, request):
    first, *warm = (milliseconds(request) for _ in range(REPEATS + 1))
    print(f"{label:<28}{first:>8.0f}{statistics.median(warm):>8.1f}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        api = service.api
        id = api.put_election(CASES["uk-2015"].election(PARTIES) | {"date": "2015-05-07"})
        polls = (DATA / "polls" / "uk-2015" / "polls.csv").read_bytes()
        api.expect(201, api.post(f"/v1/elections/{id}/polls", content=polls))
        forecasts = [api.forecast(id, as_of=day, draws=20_000)["id"] for day in ("2015-04-07", "2015-05-06")]
        base = f"/v1/forecasts/{forecasts[-1]}"
        print(f"{'Milliseconds':<28}{'first':>8}{'median':>8}")
        show("question", lambda: api.post(f"{base}/queries", json=QUESTION))
        names = [name for name in get_args(ChartName) if name not in OF_RANKED_BALLOTS]
        charts = [f"charts/{name}.{suffix}" for suffix in ("svg", "png") for name in names]
        widths = itertools.count(672)
        for path in charts:
            show(path, lambda path=path: api.get(f"{base}/{path}", params={"width": next(widths)}))
        for path in ("changes", "tables/districts.csv", "draws", "draws.csv", "draws.parquet"):
            show(path, lambda path=path: api.get(f"{base}/{path}"))
        show("page", lambda: api.get(f"/forecasts/{forecasts[-1]}"))


if __name__ == "__main__":
    main()
