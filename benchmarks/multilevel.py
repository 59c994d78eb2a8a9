"""The time and memory that `multilevel` takes on a frame of 2 million cells.

python -m benchmarks.multilevel
"""

import datetime
import resource
import time

import numpy as np
import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate

LEVELS = {"area": 500, "age": 10, "education": 5, "income": 8, "religion": 5, "gender": 2}
PARTIES = ["A", "B", "C"]
RESPONDENTS = 20_000


def made_up_inputs():
    rng = np.random.default_rng(0)
    codes = np.indices(LEVELS.values(), np.int16).reshape(len(LEVELS), -1)
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(column, [f"{name}{level}" for level in range(size)])
            for (name, size), column in zip(LEVELS.items(), codes, strict=True)
        }
    )
    rows = rng.integers(len(frame), size=RESPONDENTS)
    effects = [rng.normal(0, 0.3, (size, len(PARTIES))) for size in LEVELS.values()]
    logits = sum(effect[column[rows]] for effect, column in zip(effects, codes, strict=True))
    votes = np.take(PARTIES, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
    survey = frame.iloc[rows].assign(vote=votes, turnout=rng.binomial(1, 0.85, RESPONDENTS))
    districts = [
        {
            "id": id,
            "seats": 1,
            "electors": 5000,
            "votes": dict(zip(PARTIES, 1000 * np.exp(effect), strict=True)),
        }
        for id, effect in zip(frame["area"].cat.categories, effects[0], strict=True)
    ]
    election = validate(Election, {"rules": "plurality", "parties": PARTIES, "districts": districts})
    tables = {"frame": frame.assign(count=rng.gamma(2, 10, len(frame))), "survey": survey}
    return Inputs(election=election, as_of=datetime.date.today(), tables=tables)


def main():
    inputs = made_up_inputs()
    start, used = time.perf_counter(), time.process_time()
    Multilevel().fit(inputs)
    print(
        f"{len(inputs.tables['frame']):,} cells: {time.perf_counter() - start:.1f} s "
        f"({time.process_time() - used:.1f} CPU s), "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
    )


if __name__ == "__main__":
    main()
