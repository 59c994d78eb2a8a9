"""Forecasts under instant runoff, STV and two rounds, each from the election before it.

python -m benchmarks.ranked_accuracy [first|national|polls|hurried|presidents ...] [--elections NAME ...]
"""

import argparse
import datetime
import json
from collections import Counter, defaultdict

import numpy as np

from benchmarks.ranked_elections import FOLDER, SERIES, Held, inputs_of, read, runoff_polls
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import validate

DRAWS = 2048
LEAST_SEATS_SCORED = 4
GIVEN = {
    "first": "First preferences",
    "national": "The national vote",
    "polls": "Polls",
    "hurried": "Polls, with no nominations or transfers",
}


def run(held, given):
    if given == "national":
        percent = Counter()
        for party, share in held.percent.items():
            percent[held.side.get(party)] += share
        model = Fixed(percent={name: share for name, share in percent.items() if name})
        return forecast(held.inputs(runoffs=False), model, Swing(), DRAWS)
    known = given != "hurried"
    inputs = held.inputs(
        counted=given == "first", nominations=known, transfers=known, runoffs=given != "first"
    )
    return forecast(inputs, Trend(), Swing(), DRAWS)


def seats_right(held, result):
    """The likeliest winners, or under STV the likeliest candidates, who were elected."""
    won, right = held.elected.groupby("district"), 0
    for district in result.odds.districts:
        rows = won.get_group(district.id)
        if district.seats == 1:
            right += held.side.get(name := district.parties[0].id, name) in {
                held.side.get(n, n) for n in rows["name"]
            }
        elif district.candidates:
            called = district.candidates[: district.seats]
            right += sum(one.id in {*rows["candidate"], *rows["name"]} for one in called)
        else:
            seats = [(one.seats.mean - n, one.id) for one in district.parties for n in range(district.seats)]
            right += (
                Counter(name for _, name in sorted(seats)[-district.seats :]) & Counter(rows["name"])
            ).total()
    return right


def totals(held, result):
    draws = defaultdict(int)
    for name, seats in zip(result.stored.parties, result.stored.seats, strict=True):
        draws[held.side.get(name, "others")] += seats.astype(int)
    return draws


def interval(draws):
    return tuple(np.quantile(draws, [0.05, 0.95], method="inverted_cdf"))


def interval_score(low, high, actual):
    return high - low + 20 * (max(low - actual, 0) + max(actual - high, 0))


def beside_pollsters(held, draws):
    ranges = read(held.name, "peer_seats")
    ranges = ranges[(ranges["end_date"] > held.facts["date"]) & ranges["party"].isin(held.seats)]
    ranges["score"] = [interval_score(r.low, r.high, held.seats[r.party]) for r in ranges.itertuples()]
    ours = np.mean(
        [interval_score(*interval(draws[party]), held.seats[party]) for party in set(ranges["party"])]
    )
    print(
        f"Interval score: Seatcast {ours:.0f};", ranges.groupby("pollster")["score"].mean().round().to_dict()
    )


def score(given, elections):
    print(
        f"\n{GIVEN[given]}\n| Election | Seats right | Seat error | Covered | Seats (90%; actual) |\n"
        + "|---" * 5
        + "|"
    )
    by_country = defaultdict(list)
    for held in elections:
        result = run(held, given)
        draws, house = totals(held, result), held.seats.total()
        error = sum(abs(np.median(draws[side]) - held.seats[side]) for side in {*draws, *held.seats})
        large = [s for s in draws if max(np.mean(draws[s]), held.seats[s]) >= LEAST_SEATS_SCORED]
        covered = sum(low <= held.seats[s] <= high for s in large for low, high in [interval(draws[s])])
        right = seats_right(held, result)
        said = [
            f"{s} {np.median(draws[s]):.0f} ({'-'.join(map(str, interval(draws[s])))}; {held.seats[s]})"
            for s in large
        ]
        for one in (result.odds.two_party_preferred or ())[:2]:
            if one.id == "ALP":
                actual, own = held.facts["two_party_ALP_percent"], one.percent
                said.append(f"2PP {own.mean:.1f} ({own.low:.1f}-{own.high:.1f}; {actual})")
        print(
            f"| {held.name} | {right / house:.1%} | {error:.0f} | {covered}/{len(large)} | {', '.join(said)} |",
            flush=True,
        )
        if given == "first" and read(held.name, "peer_seats") is not None:
            beside_pollsters(held, draws)
        by_country[held.country].append((right, house, error, covered, len(large)))
    for country, rows in by_country.items():
        right, house, error, covered, scored = np.sum(rows, axis=0)
        print(f"| {country} | {right / house:.1%} | {error / len(rows):.1f} | {covered:.0f}/{scored:.0f} | |")


def presidents(years):
    print("\n| Election | Day | Evidence | Pairing | Macron's share (90%) | Actual |\n" + "|---" * 6 + "|")
    for year in years:
        name = f"france-president-{year}"
        facts, result = json.loads((FOLDER / name / "election.json").read_text()), read(name, "result")
        people = result["party"].tolist()
        dates = {key: facts[key] for key in ("date", "second_date")}
        body = {"rules": "two-round", "parties": people, "districts": [{"id": "France", "seats": 1}], **dates}
        election = validate(Election, body)
        first = [
            {key: row[key] for key in ("pollster", "end_date", "sample_size")}
            | {"percent": {one: row[one] for one in people if row.get(one, np.nan) >= 0}}
            for row in read(name, "polls").to_dict("records")
        ]
        duels = [poll for poll in runoff_polls(name) if poll["percent"].keys() <= {*people}]
        counted = {"results": result[["party", "votes"]].assign(district="France")}
        day = datetime.timedelta(1)
        cases = [
            (election.date - 30 * day, "head-to-heads", duels, {}),
            (election.date - day, "head-to-heads", duels, {}),
            (election.date, "first round alone", [], counted),
            (election.second_date - day, "head-to-heads", duels, counted),
        ]
        if (rates := read(name, "transfer_polls")) is not None:
            rates["end_date"] = rates["end_date"].map(datetime.date.fromisoformat)
            cases.append((election.second_date - day, "transfer polls", [], counted | {"transfers": rates}))
        for as_of, evidence, polls, tables in cases:
            inputs = inputs_of(election, first + polls, as_of, tables)
            [district] = forecast(inputs, Trend(), Swing(), 10 * DRAWS).odds.districts
            [pairing] = (one for one in district.runoff.pairings if {*one.parties} == {*people[:2]})
            share = pairing.percent[pairing.parties.index(people[0])]
            said = f"{pairing.probability:.0%} | {share.mean:.1f} ({share.low:.1f}-{share.high:.1f})"
            print(f"| {year} | {as_of} | {evidence} | {said} | {result['second_share'][0]} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("given", nargs="*", default=[*GIVEN, "presidents"])
    parser.add_argument("--elections", nargs="*", default=[""])
    options = parser.parse_args()

    def wanted(name):
        return any(part in name for part in options.elections)

    elections = [Held(country, year) for country, years in SERIES.items() for year in years[1:]]
    for given in options.given:
        if given == "presidents":
            presidents([year for year in (2017, 2022) if wanted(f"france-president-{year}")])
        else:
            score(given, [held for held in elections if wanted(held.name)])


if __name__ == "__main__":
    main()
