"""Made-up elections for the spatial models, and real ones where the data is at hand."""

import csv
import datetime
from collections import Counter
from functools import cache

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.spatial.process import BLOCK, prepare_process
from seatcast.engine.research.fits.observed import Observed, Simulator
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate
from tests.shared_data import DATA

THETA = (0.45, 0.35, 0.2)


def simulator(kind, sizes, theta=THETA, batch=1):
    sizes = np.array(sizes, np.int32)
    totals = np.diff(np.round(np.cumsum([0, *theta]) * sizes.sum(dtype=np.int64))).astype(np.int32)
    return Simulator(prepare_process(kind, sizes, np.zeros(len(sizes), int), batch), sizes, totals[None])


def tables(simulator, parameters, blocks=1, seed=0):
    """By run, district and party. `parameters` is one set, or one for each run of a block."""
    sets = np.resize(np.float32(parameters), (BLOCK, np.shape(parameters)[-1]))
    return np.concatenate([simulator.tables(sets, seed, block) for block in range(blocks)])


def seats(tables):
    """By run and party."""
    return (tables.argmax(2)[..., None] == np.arange(tables.shape[2])).sum(1)


def winners_share(tables):
    return (tables.max(2) / tables.sum(2)).mean()


def as_observed(table):
    return Observed(
        tuple("ABCDEFGH"[: table.shape[1]]), table, np.zeros(len(table), int), table.sum(1).mean()
    )


def as_election(table, **changes):
    names = "ABCDEFGH"[: table.shape[1]]
    districts = [
        {"id": f"d{at}", "seats": 1, "votes": dict(zip(names, row, strict=True))}
        for at, row in enumerate(table.tolist())
    ]
    return {"rules": "plurality", "parties": list(names), "districts": districts} | changes


def inputs(election, **more):
    return Inputs(election=validate(Election, election), as_of=datetime.date(2026, 1, 1), **more)


@cache
def real_election(name, declared=3, others=False):
    """The largest parties declared (all of them for None), with or without everyone else's votes."""
    with (DATA / "constituencies" / name / "votes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    totals = Counter()
    for row in rows:
        totals[row["party"]] += int(row["votes"])
    parties = [party for party, _ in totals.most_common(declared)]
    districts = {}
    for row in rows:
        district = {"id": row["district"], "seats": 1, "region": row["region"], "votes": {}}
        if others or row["party"] in parties:
            districts.setdefault(row["district"], district)["votes"][row["party"]] = int(row["votes"])
    percent = {party: 100 * totals[party] / totals.total() for party in parties}
    return {"rules": "plurality", "parties": parties, "districts": list(districts.values())}, percent
