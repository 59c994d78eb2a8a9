"""Seats given the true national vote, with each country scored by settings chosen and fitted without it.

python -m benchmarks.swing_accuracy
"""

import datetime
import itertools
import tempfile
from dataclasses import asdict, replace
from functools import cache, partial

import numpy as np

from benchmarks.past_seats import CASES, SERIES, Case, seat_error
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.geography.swing.settings import Settings
from seatcast.engine.geography.swing.terrain import read_terrain
from seatcast.engine.geography.swing.volatility import Change, measure_change
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.stages import Inputs, Opinion
from seatcast.platform.validation import validate
from tests.running import Service

POWERS = ("gain_power", "loss_power")
# Powers for gains and losses: proportional, halfway, additive, and additive gains with gentler losses.
FORMS = ((0.1, 0.1), (0.5, 0.5), (1, 1), (1, 0.1), (1, 0.5))
DRAWS = 2000
LOGIT_SCALE = 0.8
BANDS = (0, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.001)


@cache
def measured(case: Case) -> Change:
    after = validate(Election, Case(case.country, case.name, case.name, case.previous).election(["none"]))
    baseline = read_baseline(after)
    return measure_change(after, baseline, read_terrain(after, baseline))


def by_country(countries: list[str], figure) -> float:
    """The mean of a figure, with each country counting once however many elections it has."""
    return np.mean([np.mean([figure(c) for c in CASES.values() if c.country == name]) for name in countries])


def brier(case: Case, districts: list[dict]) -> float:
    scores = []
    for district in districts:
        odds = {party["id"]: party["p_win"] for party in district["parties"]}
        scores.append(
            sum(p**2 for p in odds.values()) - 2 * odds.get(case.result.winners[district["id"]], 0) + 1
        )
    return float(np.mean(scores))


@cache
def given_true_vote(case: Case) -> tuple[Inputs, Opinion]:
    percent = case.true_percent()
    inputs = Inputs(election=validate(Election, case.election(list(percent))), as_of=datetime.date.max)
    return inputs, Fixed(percent=percent).fit(inputs)


def quick_brier(case: Case, settings: Settings) -> float:
    """With logit odds from the expected shares, which spares compiling a simulation for each form."""
    inputs, opinion = given_true_vote(case)
    ballot = Swing(settings=settings).fit(inputs, opinion).ballot
    table, winners = (
        ballot.districts,
        np.array([case.result.winners[d.id] for d in inputs.election.districts]),
    )
    roots = np.sqrt(table.votes / np.bincount(table.contest, table.votes)[table.contest])
    odds = np.exp(roots / (LOGIT_SCALE * settings.district)) * ballot.can_win[table.party]
    odds /= np.bincount(table.contest, odds)[table.contest]
    won = np.array(ballot.names)[table.party] == winners[table.contest]
    return float(1 + (odds**2 - 2 * odds * won).sum() / len(winners))


@cache
def fit_settings(without: str | None = None) -> Settings:
    """Error sizes as measured between results, and the form by its Brier score."""
    countries = [name for name in SERIES if name != without]

    changes = [measured(case) for case in CASES.values() if case.country != without]

    def usual(size: str) -> float:
        readings = [c.region_readings if size == "region" else c.district_readings for c in changes]
        return round(
            float(np.exp(np.average(np.log([getattr(c, size) for c in changes]), weights=readings))), 3
        )

    # One election gives only a few readings of these, which are often near zero, so their squares are averaged.
    few = {
        size: round(
            float(
                np.sqrt(
                    np.average(
                        [getattr(c, size) ** 2 for c in changes],
                        weights=[c.district_readings for c in changes],
                    )
                )
            ),
            3,
        )
        for size in ("tilt", "holder")
    }
    sized = Settings(district=usual("district"), region=usual("region"), **few)
    forms = [replace(sized, gain_power=gain, loss_power=loss) for gain, loss in FORMS]
    # The forms score so alike that the single best is a matter of chance, so each election's best is averaged.
    best = cache(lambda case: min(forms, key=partial(quick_brier, case)))
    gain, loss = (round(by_country(countries, lambda case, p=p: getattr(best(case), p)), 2) for p in POWERS)
    return replace(sized, gain_power=float(gain), loss_power=float(loss))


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
