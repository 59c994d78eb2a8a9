"""Seats given the true national vote, with each country scored by settings fitted without it.

python -m benchmarks.swing_accuracy [refit | single | informed | proportional | defaults]
"""

import itertools
import json
import sys
import tempfile
from dataclasses import asdict, replace
from functools import cache

import numpy as np

from benchmarks.past_seats import CASES, COUNTRIES, PROPORTIONAL, SERIES, Case, read_result, seat_error
from seatcast.engine.arrays.crew import no_progress
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.geography.swing.settings import DEFAULTS
from seatcast.features.backtests.request import BacktestRequest, take_snapshot
from seatcast.platform.validation import validate
from tests.running import Service

DRAWS = 4000
BANDS = (0, 0.001, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.001)
# Totals are scored for the parties that won or were forecast this many seats.
LEAST_SEATS = 10
LANDSLIDE_POINTS = 10
# The defaults have seen every country. A second Newton step leaves next to nothing of them.
STEPS = 2
# Only India has pacts that come and go, so a fit without it could not move these from their defaults.
LEARNED_IN_INDIA = {"fluid_fading": 0, "fluid_wave": 0, "fluid_error": 0.002}


@cache
def history():
    request = {"elections": [case.for_backtest() for case in CASES.values()], "true_vote": True}
    elections = take_snapshot(validate(BacktestRequest, request), None).history
    return [(replace(past, fold=COUNTRIES.index(past.country)), past.true_vote()) for past in elections]


@cache
def first_step():
    return Swing().refit(history(), True, no_progress)


@cache
def fit_settings(without: str | None = None):
    settings = first_step()(without and COUNTRIES.index(without))[0]
    if without == "India":
        settings = replace(settings, **LEARNED_IN_INDIA)
    others = [pair for pair in history() if pair[0].country != without]
    for _ in range(STEPS - 1):
        settings = Swing(settings=settings).refit(others, True, no_progress)(None)[0]
    return replace(settings, night=DEFAULTS.night)


def run(api, case: Case, informed: bool = False, held_out: bool = True) -> dict:
    percent = case.true_percent()
    return api.forecast(
        case.election(list(percent), informed=informed),
        model={"type": "fixed", "percent": percent},
        geography={"type": "swing", "settings": asdict(fit_settings(case.country)) if held_out else {}},
        draws=DRAWS,
        seed=1,
    )


def odds(case: Case, document: dict) -> list[list[tuple[float, bool]]]:
    """By district: each chance of winning, and whether it came true."""
    found = []
    for district in document["districts"]:
        winner = case.result.winners[district["id"]]
        listed = [(party["p_win"], party["id"] == winner) for party in district["parties"]]
        found.append([*listed, (district["p_unlisted"], not any(won for _, won in listed))])
    return found


def totals(case: Case, document: dict) -> tuple[float, int, int]:
    """The seat error, and how many of how many totals lay inside their interval."""
    seats, true = {party["id"]: party["seats"] for party in document["parties"]}, case.result.seats
    seats.pop(UNLISTED, None)
    means = {party: estimate["mean"] for party, estimate in seats.items()}
    large = [party for party in {*means, *true} if max(means.get(party, 0), true[party]) >= LEAST_SEATS]
    inside = sum(p in seats and seats[p]["low"] <= true[p] <= seats[p]["high"] for p in large)
    return seat_error(means, true), inside, len(large)


def is_landslide(case: Case) -> bool:
    now, before = case.result.percent, read_result(case.previous).percent
    return any(abs(now.get(party, 0) - before.get(party, 0)) >= LANDSLIDE_POINTS for party in {*now, *before})


def single_seats(api, informed: bool, held_out: bool) -> None:
    rows, chances = {}, []
    for case in (case for case in CASES.values() if case.country in SERIES):
        document = run(api, case, informed, held_out)
        districts = odds(case, document)
        chances += itertools.chain(*districts)
        brier = sum((chance - won) ** 2 for district in districts for chance, won in district)
        shocks = sum(won and chance < 0.001 for district in districts for chance, won in district)
        rows[case] = (len(districts), brier, shocks, *totals(case, document))
    groups = {case.name: [case] for case in rows} | {
        c: [case for case in rows if case.country == c] for c in SERIES
    }
    groups |= {"A party moved ten points": list(filter(is_landslide, rows)), "All": list(rows)}
    print(
        "| Elections | Seats | Seat error | Brier | Winners under 0.1% | Totals inside |\n" + "|---" * 6 + "|"
    )
    for label, cases in groups.items():
        seats, brier, shocks, error, inside, scored = np.sum([rows[case] for case in cases], 0)
        print(
            f"| {label} | {seats:,.0f} | {error:,.0f} | {brier / seats:.3f} | {shocks:.0f} |",
            f"{inside:.0f} of {scored:.0f} |",
        )
    chance, won = np.array(chances).T
    print("\n| Odds of winning | Candidacies | Mean odds | Won |\n|---|---|---|---|")
    for low, high in itertools.pairwise(BANDS):
        band = (chance >= low) & (chance < high)
        print(
            f"| {100 * low:g} to {100 * min(high, 1):g}% | {band.sum():,} |",
            f"{chance[band].mean():.2%} | {won[band].mean():.2%} |",
        )


def proportional(api) -> None:
    print(
        "| Country | Pairs | Seat error | Totals inside | Shares over 5%: error, points | Inside |\n"
        + "|---" * 6
        + "|"
    )
    for country in PROPORTIONAL:
        seats, shares = [], []
        for case in (case for case in CASES.values() if case.country == country):
            seats.append(totals(case, document := run(api, case)))
            for district in document["districts"]:
                votes = case.result.votes[district["id"]]
                for party in (party for party in district["parties"] if party["percent"]["mean"] > 5):
                    true, percent = 100 * votes.get(party["id"], 0) / sum(votes.values()), party["percent"]
                    shares.append((abs(percent["mean"] - true), percent["low"] <= true <= percent["high"]))
        (error, inside, scored), (miss, held) = np.sum(seats, 0), np.mean(shares, 0)
        print(
            f"| {country} | {len(seats)} | {error:.0f} | {inside:.0f} of {scored:.0f} | {miss:.1f} | {held:.0%} |"
        )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["single", "informed", "proportional"]
    if "refit" in parts:
        print(json.dumps(asdict(fit_settings())))
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for part in parts:
            if part == "proportional":
                proportional(service.api)
            elif part != "refit":
                single_seats(service.api, part == "informed", part != "defaults")
