"""India from upload to seats beside plain scikit-learn, and the memory that a frame of 2 million cells takes.

python -m benchmarks.forest_speed [india [TREES DRAWS] | memory]
"""

import datetime
import resource
import sys
import tempfile
import time

import numpy as np
import pandas as pd

from benchmarks.harness import report
from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate
from tests.running import Service
from tests.shared_data import DATA
from tests.survey_sets import survey_set

LEVELS = {"area": 500, "gender": 2, "age": 10, "education": 5, "income": 8, "religion": 5}
RESPONDENTS = 10_000


def india(trees=1500, draws=500):
    """The service is new, so its time includes compiling."""
    from benchmarks import sklearn_forest

    trees, draws = int(trees), int(draws)
    data = survey_set("india_2019", survey="survey_completed.csv")
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        start = time.perf_counter()
        data.upload(service.api)
        forecast = service.api.forecast(
            data.name,
            model={"type": "forest", "settings": "paper", "trees": trees, "cell_draws": draws},
            geography={"type": "swing", "form": "uniform", "noise": 0},
            draws=draws,
        )
        ours = time.perf_counter() - start
    shares = [round(party["percent"]["mean"], 1) for party in forecast["periods"][-1]["parties"]]
    print(f"Seatcast: turnout {forecast['turnout']['mean']:.1f}, shares {shares}", flush=True)

    start = time.perf_counter()
    turnout, shares, _ = sklearn_forest.forecast(DATA / "surveys" / data.name, trees, draws)
    theirs = time.perf_counter() - start
    print(f"scikit-learn: turnout {100 * turnout:.1f}, shares {(100 * shares).round(1).tolist()}")
    report(f"India, {trees} trees and {draws} draws", ours, "scikit-learn", theirs)


def memory():
    rng = np.random.default_rng(0)
    cells = np.indices(LEVELS.values(), np.int16).reshape(len(LEVELS), -1)
    frame = pd.DataFrame(dict(zip(LEVELS, cells, strict=True)))
    survey = frame.sample(RESPONDENTS, random_state=0)
    survey["turnout"] = (rng.random(RESPONDENTS) < 0.5 + survey["age"] / 25).astype(int)
    survey["vote"] = np.array([*"ABC"])[
        np.digitize(survey["income"] / 4 + rng.normal(size=RESPONDENTS), [0.5, 1.5])
    ]
    frame["count"] = rng.integers(1, 50, len(frame))
    districts = [{"id": str(area), "seats": 1} for area in range(LEVELS["area"])]
    election = validate(Election, {"rules": "plurality", "parties": [*"ABC"], "districts": districts})

    start = time.process_time()
    Forest().fit(
        Inputs(election=election, as_of=datetime.date.today(), tables={"frame": frame, "survey": survey})
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(frame):,} cells: {time.process_time() - start:.0f} CPU seconds, peak memory {peak:.2f} GB")


if __name__ == "__main__":
    parts = {"memory": memory, "india": india}
    for part in sys.argv[1:2] or parts:
        parts[part](*sys.argv[2:])
