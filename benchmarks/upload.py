"""Uploading a frame of a million rows, storage included, against `pandas.read_csv` of the same bytes."""

import io
import json
import tempfile
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pandas as pd

from benchmarks.harness import seconds
from tests.running import Service

ROWS = 1_000_000
ELECTION = {"rules": "dhondt", "parties": ["A"], "districts": [{"id": "all", "seats": 1}]}
LEVELS = {"area": 500, "gender": 2, "age": 6, "education": 5, "religion": 6, "income": 6}


def frames():
    random = np.random.default_rng(0)
    traits = {
        name: pd.Categorical.from_codes(
            random.integers(size, size=ROWS), [f"{name} {n}" for n in range(size)]
        )
        for name, size in LEVELS.items()
    }
    counts = random.lognormal(5, 1.5, ROWS)
    for name, column in (("whole counts", counts.astype(int)), ("raked counts, all distinct", counts)):
        yield name, pd.DataFrame({**traits, "count": column}).to_csv(index=False).encode()


def main():
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        path = f"/v1/elections/{service.api.put_election(ELECTION)}/frame"

        def upload(content):
            # httpx would spend a tenth of a second copying the body.
            with closing(HTTPConnection(service.url.removeprefix("http://"))) as connection:
                connection.request("PUT", path, content)
                assert json.load(connection.getresponse())["rows"] == ROWS

        print(f"{'frame':28} {'MB':>4} {'read_csv':>9} {'first':>7} {'upload':>7} {'ratio':>6}")
        for name, content in frames():
            pairs = [(seconds(pd.read_csv, io.BytesIO(content)), seconds(upload, content)) for _ in range(4)]
            baseline, ours = np.min(pairs, axis=0)
            times = f"{baseline:8.2f}s {pairs[0][1]:6.2f}s {ours:6.2f}s {ours / baseline:6.2f}"
            print(f"{name:28} {len(content) / 1e6:4.0f} {times}")


if __name__ == "__main__":
    main()
