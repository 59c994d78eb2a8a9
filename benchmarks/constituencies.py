"""Constituencies given the true national list vote, with each country scored by settings fitted without it.

python -m benchmarks.constituencies
"""

import datetime
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from functools import cache

import jax
import numpy as np

from benchmarks.past_seats import DATA, read_rows
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.constituencies.refit import with_constituencies
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.geography.swing.settings import DEFAULTS
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.stages import Inputs
from seatcast.features.backtests.request import BacktestRequest, take_snapshot
from seatcast.platform.validation import validate

FOLDER = DATA / "further" / "districts"
DRAWS = 3000
LEAST_PERCENT = 0.3
# A party's total is scored if it won, or was forecast, this many constituencies.
LEAST_SEATS = 3
COUNTRIES = ("germany", "new-zealand")


@cache
def tables(name: str, file: str) -> dict[str, dict[str, int]]:
    found: dict[str, Counter] = defaultdict(Counter)
    for row in read_rows(FOLDER / name / f"{file}.csv"):
        found[row["district"]][row["party"]] += int(row["votes"])
    return {seat: dict(+votes) for seat, votes in found.items()}


@dataclass(frozen=True)
class Pair:
    country: str
    previous: str
    name: str

    @property
    def regions(self) -> dict[str, str]:
        return {row["district"]: row["region"] for row in read_rows(FOLDER / self.previous / "districts.csv")}

    @property
    def districts(self) -> dict[str, list[str]]:
        """Germany's lists are by state, and New Zealand's national."""
        found = defaultdict(list)
        for seat, region in self.regions.items():
            if seat in tables(self.name, "votes"):
                found[region if self.country == "germany" else "All"].append(seat)
        return found

    def lists(self, name: str) -> dict[str, Counter]:
        votes = tables(name, "list_votes")
        return {
            at: sum((Counter(votes[s]) for s in seats), Counter()) for at, seats in self.districts.items()
        }

    @property
    def percent(self) -> dict[str, float]:
        total = sum(self.lists(self.name).values(), Counter())
        percent = {party: 100 * votes / total.total() for party, votes in total.items() if party != "Other"}
        return {party: p for party, p in percent.items() if p >= LEAST_PERCENT}

    def election(self, detailed: bool) -> dict:
        """`detailed` adds the nominations, the sitting members and New Zealand's two kinds of electorate."""
        before, now, regions = tables(self.previous, "votes"), tables(self.name, "votes"), self.regions
        sitting = {
            r["district"]: r["incumbent_party"] for r in read_rows(FOLDER / self.name / "attributes.csv")
        }

        def constituency(seat: str) -> dict:
            details = {
                "standing": list(now[seat]),
                "incumbent": sitting[seat] or "none",
                "region": regions[seat],
            }
            return {"id": seat, "votes": before[seat]} | (details if detailed else {})

        lists = self.lists(self.previous)
        return {
            "name": self.name,
            "date": f"{self.name[-4:]}-09-20",
            "rules": self.country,
            "parties": list(self.percent),
            "districts": [
                {
                    "id": at,
                    "seats": 0,
                    "region": at,
                    "votes": lists[at],
                    "constituencies": list(map(constituency, seats)),
                }
                for at, seats in self.districts.items()
            ],
        }

    def for_backtest(self) -> dict:
        now = tables(self.name, "votes")
        return {
            "election": self.election(detailed=True),
            "percent": self.percent,
            "votes": self.lists(self.name),
            "first_votes": {at: {seat: now[seat] for seat in seats} for at, seats in self.districts.items()},
            "country": self.country,
        }


PAIRS = [
    *(
        Pair("germany", f"germany-{year - 4}-notional", f"germany-{year}")
        for year in (2009, 2013, 2017, 2021)
    ),
    *(Pair("new-zealand", f"new-zealand-{year - 3}", f"new-zealand-{year}") for year in (2005, 2011, 2017)),
]


@cache
def refit():
    request = {"elections": [pair.for_backtest() for pair in PAIRS], "true_vote": True}
    history = take_snapshot(validate(BacktestRequest, request), None).history
    folded = [replace(past, fold=COUNTRIES.index(past.country)) for past in history]
    return with_constituencies(None, folded, DEFAULTS, general=True)


@cache
def fit_settings(without: str | None = None):
    with one_blas_thread():
        return refit()(without and COUNTRIES.index(without))[0]


@jax.jit
def _first_votes(opinion, geography, key):
    opinion_key, geography_key = jax.random.split(key)
    return geography.draw(geography_key, opinion.draw(opinion_key, DRAWS)).constituencies


def draw_winners(election: dict, percent: dict, geography: Swing) -> tuple:
    """The constituencies, the names, and who comes first in each, by draw. A forecast publishes only the odds."""
    inputs = Inputs(election=validate(Election, election), as_of=datetime.date.max)
    opinion = Fixed(percent=percent).fit(inputs)
    spread = geography.fit(inputs, opinion)
    ballot, table = spread.ballot, spread.ballot.constituencies
    votes = np.asarray(_first_votes(opinion.sampler, spread.sampler, jax.random.key(1)))
    votes = votes * ballot.can_win[table.party, None]
    slots = (np.flatnonzero(table.contest == at) for at in range(len(ballot.constituency_labels)))
    winners = np.array([table.party[own][votes[own].argmax(axis=0)] for own in slots])
    return [seat.id for _, seat in ballot.constituency_labels], ballot.names, winners


def score(
    seats: list[str], names: tuple, drawn: np.ndarray, winners: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Seats, seat error, summed Brier score, shocks, totals inside their interval and totals; and the misses."""
    names = list(dict.fromkeys([*names, *winners]))
    true = np.array(list(map(names.index, winners)))
    p_win, brier, error, inside, misses = (drawn == true[:, None]).mean(axis=1), 0, 0, [], []
    for party in np.union1d(drawn, true):
        wins = drawn == party
        brier += ((wins.mean(axis=1) - (true == party)) ** 2).sum()
        totals, won = wins.sum(axis=0), (true == party).sum()
        error += abs(totals.mean() - won)
        if max(won, totals.mean()) >= LEAST_SEATS:
            low, high = np.quantile(totals, [0.05, 0.95], method="inverted_cdf")
            inside.append(low <= won <= high)
            misses += [] if inside[-1] else [f"{names[party]} {won} ({low} to {high})"]
    misses += [f"{winners[at]} in {seats[at]}" for at in np.flatnonzero(p_win < 0.001)]
    return np.array([len(seats), error, brier, (p_win < 0.001).sum(), sum(inside), len(inside)]), misses


def print_row(label: str, figures: np.ndarray, misses: list[str]) -> None:
    seats, error, brier, shocks, inside, totals = figures
    cells = (
        f"{error:.0f}",
        f"{brier / seats:.3f}",
        f"{shocks:.0f} of {seats:,.0f}",
        f"{inside:.0f} of {totals:.0f}",
    )
    print(f"| {label} | {' | '.join(cells)} | {', '.join(misses)} |")


def main() -> None:
    for country in (*COUNTRIES, None):
        print(
            f"Without {country}:" if country else "With both:", asdict(fit_settings(country).constituencies)
        )
    for detailed in (False, True):
        print(
            "\nWith nominations, sitting members and regions:" if detailed else "\nFrom previous votes alone:"
        )
        print(
            "\n| Election | Seat error | Brier | Winners under 0.1% | Totals inside the 90% interval | Misses |"
        )
        print("|---|---|---|---|---|---|")
        total = 0
        for pair in PAIRS:
            geography = Swing(settings=fit_settings(pair.country))
            seats, names, drawn = draw_winners(pair.election(detailed), pair.percent, geography)
            results = (tables(pair.name, "votes")[seat] for seat in seats)
            figures, misses = score(seats, names, drawn, [max(votes, key=votes.get) for votes in results])
            print_row(pair.name, figures, misses)
            total += figures
        print_row("All", total, [])


if __name__ == "__main__":
    main()
