"""How close the survey models come to real results, through HTTP.

python -m benchmarks.survey_accuracy [SET ...] [--model forest] [--method nuts] [--columns] [--held-out]
"""

import argparse
import itertools
import tempfile
import time

from tests.running import Service
from tests.survey_sets import BASELINES, DATES, SIMULATED, simulated_set, survey_set

COVERAGE = (0.80, 0.97)
SETTINGS = [
    {"national_error_points": national, "local_error_points": local}
    for national, local in itertools.product((1.5, 2, 2.5), (1.5, 2, 3))
]
INDIAN_SEATS = {"nda": 354, "upa": 99}


def run(api, data, model, seed):
    forecast = api.forecast(data.name, model=model, draws=4000, seed=seed)
    scores = api.expect(200, api.post(f"/v1/forecasts/{forecast['id']}/scores", json={"areas": data.results}))
    return forecast, scores


def show(api, data, model, seed):
    start = time.perf_counter()
    forecast, scores = run(api, data, model, seed)
    areas, line = scores["areas"], f"{data.name:14} {model['type']:10} {time.perf_counter() - start:5.1f} s"
    line += f"  error {areas['mae']:5.2f}  coverage {areas['coverage']:.1%}"
    if data.name in BASELINES:
        best, forest = BASELINES[data.name]
        limit = forest if model["type"] == "forest" else 0.9 * best
        met = areas["mae"] <= limit and COVERAGE[0] <= areas["coverage"] <= COVERAGE[1]
        line += f"  limit {limit:5.2f} {'met' if met else 'MISSED'}"
    if areas["turnout"]:
        line += f"  turnout {forecast['turnout']['mean']:.1f}, by area off by {areas['turnout']['mae']:.1f}"
    print(line, flush=True)
    if diagnostics := (forecast.get("multilevel") or {}).get("diagnostics"):
        print(f"{'':25} {diagnostics}")
    for alliance in forecast["coalitions"]:
        seats = alliance["seats"]
        won = INDIAN_SEATS[alliance["id"]]
        print(
            f"{'':25} {alliance['id']} seats {seats['median']} ({seats['low']} to {seats['high']}), won {won}"
        )


def show_held_out(api, sets, seed):
    """Choose the two error sizes on three sets, and score the choice on the fourth."""
    scores = [
        {data.name: run(api, data, {"type": "multilevel", **setting}, seed)[1]["areas"] for data in sets}
        for setting in SETTINGS
    ]

    def loss(by_set, names):
        outside = sum(not COVERAGE[0] <= by_set[name]["coverage"] <= COVERAGE[1] for name in names)
        return outside, sum(by_set[name]["mae"] / BASELINES[name][0] for name in names)

    for held_out in scores[0]:
        others = scores[0].keys() - {held_out}
        setting, by_set = min(zip(SETTINGS, scores, strict=True), key=lambda pair: loss(pair[1], others))
        areas = by_set[held_out]
        print(f"{held_out:14} error {areas['mae']:5.2f}  coverage {areas['coverage']:.1%}  with {setting}")
    print("On all sets:", min(zip(SETTINGS, scores, strict=True), key=lambda pair: loss(pair[1], pair[1]))[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join([*DATES, *SIMULATED]))
    parser.add_argument("--model", choices=["multilevel", "forest"])
    parser.add_argument("--method", choices=["laplace", "nuts"], default="laplace")
    parser.add_argument("--columns", action="store_true", help="give the previous result only in `areas`")
    parser.add_argument("--held-out", action="store_true", help=show_held_out.__doc__)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    names = given.sets or (DATES if given.held_out or given.columns else [*DATES, *SIMULATED])
    sets = [simulated_set(n) if n in SIMULATED else survey_set(n, votes=not given.columns) for n in names]
    models = [{"type": "multilevel", "method": given.method}, {"type": "forest"}]

    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for data in sets:
            data.upload(service.api)
        if given.held_out:
            show_held_out(service.api, sets, given.seed)
            return
        for data, model in itertools.product(sets, models):
            if given.model in (None, model["type"]):
                show(service.api, data, model, given.seed)


if __name__ == "__main__":
    main()
