"""How close the survey models come to real results, through HTTP.

python -m benchmarks.survey_accuracy [SET ...] [--model forest] [--method nuts] [--columns] [--engine]
"""

import argparse
import dataclasses
import itertools
import tempfile
import time

from seatcast.engine.outcomes.area_scores import AreaResult, score_areas
from seatcast.features.forecasts.request import Method
from seatcast.platform.validation import parse_json, to_json, validate
from tests.drawn_surveys import DRAWN, UNSEEN, drawn_set, plain_errors
from tests.running import Service
from tests.survey_sets import DATES, PLAIN_ERRORS, survey_set

GROUPS = {"surveys": DATES, "drawn": DRAWN, "unseen": UNSEEN}
COVERAGE = (0.85, 0.96)
INDIAN_SEATS = {"nda": 354, "upa": 99}


def run(api, data, model, seed):
    forecast = api.forecast(data.name, model=model, draws=4000, seed=seed)
    scores = api.expect(200, api.post(f"/v1/forecasts/{forecast['id']}/scores", json={"areas": data.results}))
    return forecast, scores


def run_engine(data, model, seed):
    """The same figures by area, with no seats and so nothing to compile."""
    inputs = data.inputs(seed)
    forecast = parse_json(to_json(validate(Method, {"model": model}).model.fit(inputs).report))
    areas, _ = score_areas(inputs.election, forecast, [AreaResult(**result) for result in data.results])
    return forecast | {"coalitions": []}, {"areas": dataclasses.asdict(areas)}


def show(api, data, model, seed):
    start = time.perf_counter()
    forecast, scores = run(api, data, model, seed) if api else run_engine(data, model, seed)
    areas, line = scores["areas"], f"{data.name:21} {model['type']:10} {time.perf_counter() - start:5.1f} s"
    line += f"  error {areas['mae']:5.2f}  coverage {areas['coverage']:.1%}"
    raw, previous = PLAIN_ERRORS.get(data.name) or plain_errors(data)
    met = areas["mae"] < min(raw, previous) and COVERAGE[0] <= areas["coverage"] <= COVERAGE[1]
    line += f"  raw {raw:5.2f}  previous {previous:5.2f}  {'met' if met else 'MISSED'}"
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join([*GROUPS, *DATES, *DRAWN, *UNSEEN]))
    parser.add_argument("--model", choices=["multilevel", "forest"])
    parser.add_argument("--method", choices=["laplace", "nuts"], default="laplace")
    parser.add_argument("--columns", action="store_true", help="give the previous result only in `areas`")
    parser.add_argument("--engine", action="store_true", help="fit the models without the service")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    names = [name for asked in given.sets or ["surveys"] for name in GROUPS.get(asked, [asked])]
    sets = [survey_set(name, votes=not given.columns) if name in DATES else drawn_set(name) for name in names]
    models = [{"type": "multilevel", "method": given.method}, {"type": "forest"}]

    runs = [pair for pair in itertools.product(sets, models) if given.model in (None, pair[1]["type"])]
    if given.engine:
        for data, model in runs:
            show(None, data, model, given.seed)
        return
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for data in sets:
            data.upload(service.api)
        for data, model in runs:
            show(service.api, data, model, given.seed)


if __name__ == "__main__":
    main()
