"""Seats given the true national vote, with each country scored by settings chosen and fitted without it.

python -m benchmarks.swing_accuracy
"""

import itertools
import tempfile
from dataclasses import asdict, replace
from functools import cache

import numpy as np

from benchmarks.past_seats import CASES, SERIES, Case, seat_error
from seatcast.engine.arrays.crew import no_progress
from seatcast.engine.geography.swing.model import Swing
from seatcast.features.backtests.request import BacktestRequest, take_snapshot
from seatcast.platform.validation import validate
from tests.running import Service

DRAWS = 2000
BANDS = (0, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.001)


def brier(case: Case, districts: list[dict]) -> float:
    scores = []
    for district in districts:
        odds = {party["id"]: party["p_win"] for party in district["parties"]}
        scores.append(
            sum(p**2 for p in odds.values()) - 2 * odds.get(case.result.winners[district["id"]], 0) + 1
        )
    return float(np.mean(scores))


@cache
def refit():
    request = {"elections": [case.for_backtest() for case in CASES.values()], "true_vote": True}
    history = take_snapshot(validate(BacktestRequest, request), None).history
    folded = [(replace(past, fold=[*SERIES].index(past.country)), past.true_vote()) for past in history]
    return Swing().refit(folded, True, no_progress)


def fit_settings(without: str | None = None):
    return refit()(without and [*SERIES].index(without))[0]


def run(api, case: Case, least: float | None = None, **options) -> dict:
    percent = case.true_percent() if least is None else case.true_percent(least)
    model = {"type": "fixed", "percent": percent}
    return api.forecast(case.election(list(percent)), model=model, seed=1, **options)


def mean_seats(document: dict) -> dict[str, float]:
    return {party["id"]: party["seats"]["mean"] for party in document["parties"]}


def print_reliability(documents: dict[str, dict]) -> None:
    chances, won = np.array(
        [
            (party["p_win"], CASES[name].result.winners[district["id"]] == party["id"])
            for name, document in documents.items()
            for district in document["districts"]
            for party in district["parties"]
        ]
    ).T
    print("\n| Odds of winning | Candidacies | Mean odds | Won |\n|---|---|---|---|")
    for low, high in itertools.pairwise(BANDS):
        band = (chances >= low) & (chances < high)
        print(
            f"| {low:.0%} to {high:.0%} | {band.sum():,} | {chances[band].mean():.1%} | {won[band].mean():.1%} |"
        )


def main() -> None:
    for country in (*SERIES, None):
        print(f"Without {country}:" if country else "With all countries:", asdict(fit_settings(country)))
    documents, rows = {}, []
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for name, case in CASES.items():
            geography = {"type": "swing", "settings": asdict(fit_settings(case.country))}
            documents[name] = ours = run(service.api, case, geography=geography, draws=DRAWS)
            plain = run(
                service.api, case, geography={"type": "swing", "form": "uniform", "noise": 0}, draws=100
            )
            medians = {party["id"]: party["seats"]["median"] for party in ours["parties"]}
            errors = [
                seat_error(s, case.result.seats) for s in (mean_seats(plain), mean_seats(ours), medians)
            ]
            rows.append((name, *errors, brier(case, plain["districts"]), brier(case, ours["districts"])))
    columns = np.array([row[1:] for row in rows])
    rows.append(("All", *columns[:, :3].sum(axis=0), *columns[:, 3:].mean(axis=0)))
    print("\n| Election | Uniform: seat error | Swing: of means | Of medians | Uniform: Brier | Swing |")
    print("|---|---|---|---|---|---|")
    for row in rows:
        print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.3f} | {:.3f} |".format(*row))
    print_reliability(documents)


if __name__ == "__main__":
    main()
