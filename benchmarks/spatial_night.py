"""Election nights replayed under the spatial models, which are given no previous map and no parameters.

python -m benchmarks.spatial_night [GEOGRAPHY]
"""

import datetime
import sys

import numpy as np
import pandas as pd

from benchmarks.past_seats import DATA, read_rows
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.catalog import STAGES
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import validate

ELECTIONS = ("delhi-2008", "delhi-2013", "delhi-2015", "delhi-2020")
DECLARED, ORDERS, DRAWS = (0, 7, 18, 35, 52), 4, 640
PARTIES, RESPONDENTS = 3, 300


def replay(name: str, geography, declared: int, order: int) -> tuple[float, list[bool]]:
    """The seat error, and whether each party's interval holds. The one poll is a true sample of the result."""
    rows = pd.DataFrame(read_rows(DATA / "constituencies" / name / "votes.csv")).astype({"votes": float})
    shares = rows.groupby("party").votes.sum().nlargest(PARTIES) / rows.votes.sum()
    rng = np.random.default_rng([order, int(name[-4:])])
    sample = rng.multinomial(RESPONDENTS, [*shares, 1 - shares.sum()]) * 100 / RESPONDENTS
    poll = Poll(sample_size=RESPONDENTS, percent=dict(zip(shares.index, sample.tolist(), strict=False)))
    sizes = rows.groupby("district").votes.sum()
    districts = [{"id": id, "seats": 1, "electors": size} for id, size in sizes.items()]
    election = validate(
        Election, {"rules": "plurality", "parties": list(shares.index), "districts": districts}
    )
    results = rows[rows.district.isin(rng.permutation(sizes.index)[:declared])][
        ["district", "party", "votes"]
    ]
    inputs = Inputs(
        election=election, as_of=datetime.date(2030, 1, 1), polls=(poll,), tables={"results": results}
    )
    won = rows.loc[rows.groupby("district").votes.idxmax()].party.value_counts()
    odds = [p for p in forecast(inputs, Dirichlet(), geography, DRAWS).odds.parties if p.id in shares]
    error = sum(abs(party.seats.mean - won.get(party.id, 0)) for party in odds)
    return error, [party.seats.low <= won.get(party.id, 0) <= party.seats.high for party in odds]


def main(kind: str = "polarization") -> None:
    errors, coverage = [], []
    for declared in DECLARED:
        runs = [
            replay(name, STAGES[kind](), declared, order) for name in ELECTIONS for order in range(ORDERS)
        ]
        errors.append(f"{np.mean([error for error, _ in runs]):.1f}")
        coverage.append(f"{np.mean([inside for _, inside in runs]):.0%}")
    print("| Declared of 70 |", " | ".join(map(str, DECLARED)), "|\n|---" + "|---" * len(DECLARED) + "|")
    print("| Seat error |", " | ".join(errors), "|\n| Coverage |", " | ".join(coverage), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
