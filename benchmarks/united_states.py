"""President, Senate and House, each year forecast with settings fitted without it, beside the published forecasts.

    python -m benchmarks.united_states [--fit] [--speed]

Brier is (p − y)² for the Democrat, over the 50 states and DC or over all races. RMSE is of the two-party margin where
both parties stood, and coverage is of its central 90% interval. `--fit` prints the settings fitted to all years, which
are the defaults. `--speed` times a joint forecast against its parts instead.
"""

import sys
import time
from collections import defaultdict
from dataclasses import asdict, replace

import numpy as np

from benchmarks.past_seats import read_rows
from benchmarks.us_cycles import FOLDER, NAMES, read_cycle
from benchmarks.us_settings import HORIZONS, fit_without_each_year
from seatcast.engine.arrays.crew import no_progress
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.geography.margins.model import Margins
from seatcast.engine.opinion.races.model import Races
from seatcast.engine.opinion.trend.fundamentals import Fundamentals, Precedent
from seatcast.engine.run.forecast import forecast, forecast_together

DRAWS = 10_000
MOVED, NEIGHBOURS, MOVE = ("PA", "MI", "WI"), ("OH", "MN", "IA", "IN", "IL", "NY", "NJ", "WV"), 4


def foretold(inputs, model):
    """The Democrat's chance, and the mean, low and high two-party margin, in each district."""
    result = forecast(inputs, model, Margins(), DRAWS)
    chance = [
        sum(one.p_win for one in district.parties if one.id == "DEM") for district in result.odds.districts
    ]
    draws = result.stored
    shares = np.zeros((len(draws.districts), 2, draws.district_shares.shape[1]), np.float32)
    shares[*draws.candidacies.T] = draws.district_shares
    margin = 100 * (shares[:, 0] - shares[:, 1]) / shares.sum(axis=1)
    return np.array(chance), margin.mean(axis=1), *np.quantile(margin, (0.05, 0.95), axis=1)


def scores(cycle, chance, margin, low=None, high=None):
    used = cycle.scored & ~np.isnan(cycle.margin)
    found = {
        "brier": np.mean((chance - cycle.won)[cycle.scored] ** 2),
        "rmse": np.sqrt(np.mean((margin - cycle.margin)[used] ** 2)),
    }
    return found | (
        {} if low is None else {"covered": ((low <= cycle.margin) & (cycle.margin <= high))[used]}
    )


def published(cycle, horizon):
    for name, rows in cycle.peers(horizon).items():
        chance, margin = (
            np.array(
                [float(rows.get(one.id, {}).get(column) or "nan") for one in cycle.past.election.districts]
            )
            for column in ("p_DEM", "margin")
        )
        found = scores(cycle, chance, margin)
        figures = [
            f"{found[key]:{form}}"
            for key, form in (("brier", ".3f"), ("rmse", ".1f"))
            if not np.isnan(found[key])
        ]
        if figures:
            yield f"{name} {' / '.join(figures)}"


def fundamentals(year):
    """The president's party's share, from June's approval and its terms, in the elections before that year."""
    rows = {int(row["year"]): row for row in read_rows(FOLDER / "fundamentals.csv")}

    def indicators(year):
        first_term = year - 4 in rows and rows[year - 4]["incumbent_party"] != rows[year]["incumbent_party"]
        return {"approval": float(rows[year]["net_approval_june"]), "first_term": float(first_term)}

    history = (
        Precedent(percent=float(rows[past]["incumbent_two_party"]), indicators=indicators(past))
        for past in rows
        if past < year
    )
    return {rows[year]["incumbent_party"]: Fundamentals(history=tuple(history), indicators=indicators(year))}


def accuracy(cycles, settings):
    found = defaultdict(dict)
    for horizon in HORIZONS:
        print(f"\n{horizon} days before     Brier  RMSE  covered  published (Brier / RMSE)")
        for cycle in cycles:
            # There are no polls of 2004 but those of its last three weeks.
            if cycle.year > 2004 or horizon == 1:
                model, inputs = Races(settings=settings[cycle.year]), cycle.inputs(horizon)
                one = found[horizon][cycle.name] = scores(cycle, *foretold(inputs, model))
                figures = f"{one['brier']:.4f}  {one['rmse']:4.2f}  {one['covered'].mean():6.0%}"
                print(f"{cycle.name:17} {figures}   {'; '.join(published(cycle, horizon))}", flush=True)
                if cycle.office == "president":
                    model = replace(model, prior=fundamentals(cycle.year))
                    found[horizon, "prior"][cycle.name] = scores(cycle, *foretold(inputs, model))
    print()
    for label, key, office, years, score, target in (
        ("President, eve, 2016 and 2020", 1, "president", (2016, 2020), "brier", 0.051),
        ("President, eve", 1, "president", None, "rmse", 4.3),
        ("President, 60 days", 60, "president", None, "brier", 0.042),
        ("  with a prior from approval", (60, "prior"), "president", None, "brier", 0.042),
        ("  the same on the eve, 2016 and 2020", (1, "prior"), "president", (2016, 2020), "brier", 0.051),
        ("Senate, eve, 2018 and 2022", 1, "senate", (2018, 2022), "brier", 0.041),
        ("Senate, eve, 2020", 1, "senate", (2020,), "brier", 0.055),
        ("House, eve", 1, "house", None, "brier", 0.028),
        ("House, eve", 1, "house", None, "rmse", 5.7),
    ):
        chosen = (
            one
            for name, one in found[key].items()
            if name[:-5] == office and (not years or int(name[-4:]) in years)
        )
        print(f"{label}: mean {score} {np.mean([one[score] for one in chosen]):.4f}, against {target}")
    for horizon in HORIZONS:
        covered = [one["covered"] for one in found[horizon].values()]
        overall, least = np.concatenate(covered).mean(), min(map(np.mean, covered))
        print(f"Covered at {horizon} days: {overall:.1%} of all, and at least {least:.0%}")


def neighbours(model):
    def moved(poll):
        first, second = poll.percent["DEM"] + MOVE / 2, poll.percent["REP"] - MOVE / 2
        return (
            replace(poll, percent=poll.percent | {"DEM": first, "REP": second})
            if poll.area in MOVED
            else poll
        )

    cycle = read_cycle("president-2020")
    inputs, ids = cycle.inputs(1), [one.id for one in cycle.past.election.districts]
    # A neighbour's own polls hold it in place, so the move is also measured without them.
    for label, left_out in (("", ()), (" and their neighbours' left out", NEIGHBOURS)):
        kept = tuple(poll for poll in inputs.polls if poll.area not in left_out)
        before, after = (
            foretold(replace(inputs, polls=polls), model)[1] for polls in (kept, tuple(map(moved, kept)))
        )
        moves = ", ".join(f"{id} {(after - before)[ids.index(id)]:+.2f}" for id in (*MOVED, *NEIGHBOURS))
        print(f"2020, with the polls of {', '.join(MOVED)} moved by {MOVE:+}{label}: {moves}")


def speed():
    members = [
        replace(read_cycle(f"{office}-2020").inputs(1), reporting=True)
        for office in ("president", "senate", "house")
    ]
    ways = {
        "apart": lambda: [forecast(inputs, Races(), Margins(), 100_000) for inputs in members],
        "together": lambda: forecast_together(members, Races(), 100_000, no_progress),
    }
    taken = defaultdict(list)
    for _ in range(4):
        for name, run in ways.items():
            start = time.perf_counter(), time.process_time()
            run()
            taken[name].append((time.perf_counter() - start[0], time.process_time() - start[1]))
    apart, together = (np.min(taken[name][1:], axis=0) for name in ways)
    print(f"{sum(len(inputs.polls) for inputs in members):,} polls and 100,000 draws, warm")
    for unit, one, other in zip(("seconds", "CPU seconds"), apart, together, strict=True):
        print(f"{unit}: {one:.2f} apart, {other:.2f} together, a ratio of {other / one:.2f}")


def main():
    cycles = list(map(read_cycle, NAMES))
    with one_blas_thread():
        settings = fit_without_each_year(cycles)
    if "--fit" in sys.argv:
        for group, values in asdict(settings[None]).items():
            print(group, {name: round(value, 2) for name, value in values.items()})
    accuracy(cycles, settings)
    neighbours(Races(settings=settings[2020]))


if __name__ == "__main__":
    speed() if "--speed" in sys.argv else main()
