"""Forecasts under instant runoff, STV and two rounds, each from the election before it.

python -m benchmarks.ranked_accuracy [first|national|polls|hurried|presidents ...] [--elections NAME ...]
"""

import argparse
import datetime
import json
from collections import Counter, defaultdict
from dataclasses import replace

import jax
import numpy as np

from benchmarks.ranked_elections import FOLDER, SERIES, Held, inputs_of, read, runoff_polls
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.counting.transfers.expected import two_party_preferred
from seatcast.engine.counting.transfers.model import fit_count
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.stages import Votes
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import validate

DRAWS, BLOCK = 2048, 256
LEAST_SEATS_SCORED = 4
GIVEN = {
    "first": "First preferences",
    "national": "The national vote",
    "polls": "Polls",
    "hurried": "Polls, with no nominations or transfers",
}


_shares = compiled(lambda sampler, key: sampler.draw(key, BLOCK))
_votes = compiled(lambda sampler, key, shares: sampler.draw(key, shares).lists)
_seats = compiled(lambda counter, key, lists: counter.count(key, Votes(lists, lists)).lists)


def evidence(held, given):
    if given == "national":
        percent = Counter()
        for party, share in held.percent.items():
            percent[held.side.get(party)] += share
        return held.inputs(runoffs=False), Fixed(percent={name: percent[name] for name in percent if name})
    known = given != "hurried"
    return held.inputs(
        given == "first", nominations=known, transfers=known, runoffs=given != "first"
    ), Trend()


def run(held, given):
    """A forecast's stages, compiled apart, which takes a quarter of the time. Gives votes and seats by candidacy."""
    inputs, model = evidence(held, given)
    opinion = set_apart(inputs.election, model.fit(replace(inputs, reporting=False)))
    spread = Swing().fit(inputs, opinion)
    transfers, votes, seats = fit_count(inputs, spread.ballot), [], []
    for keys in jax.random.split(jax.random.key(0), (DRAWS // BLOCK, 3)):
        if given == "first":
            votes.append(np.repeat(spread.ballot.districts.votes[:, None], BLOCK, 1).astype(np.float32))
        else:
            votes.append(np.asarray(_votes(spread.sampler, keys[0], _shares(opinion.sampler, keys[1]))))
        seats.append(_seats(transfers.trial, keys[2], votes[-1]))
    return transfers, np.hstack(votes), np.hstack(seats)


def seats_right(held, transfers, seats):
    """Of each district's likeliest seats, those that the party, group or independent really won."""
    won, districts = Counter(), transfers.lineup.election.districts
    for (at, name), candidacy in transfers.ballot.candidacies.items():
        won[at, held.side.get(name, name)] += seats[candidacy]
    chances = defaultdict(list)
    for (at, side), own in won.items():
        chances[at] += [((own > seat).mean(), side) for seat in range(districts[at].seats)]
    called = Counter(
        (one.id, side) for at, one in enumerate(districts) for _, side in sorted(chances[at])[-one.seats :]
    )
    elected = zip(held.elected["district"], held.elected["name"], strict=True)
    return (called & Counter((id, held.side.get(name, name)) for id, name in elected)).total()


def totals(held, ballot, seats):
    draws = defaultdict(int)
    for (_, name), candidacy in ballot.candidacies.items():
        draws[held.side.get(name, "others")] += seats[candidacy]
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
        transfers, votes, seats = run(held, given)
        draws, house = totals(held, transfers.ballot, seats), held.seats.total()
        error = sum(abs(np.median(draws[side]) - held.seats[side]) for side in {*draws, *held.seats})
        large = [s for s in draws if max(np.mean(draws[s]), held.seats[s]) >= LEAST_SEATS_SCORED]
        covered = sum(low <= held.seats[s] <= high for s in large for low, high in [interval(draws[s])])
        right = seats_right(held, transfers, seats)
        said = [
            f"{s} {np.median(draws[s]):.0f} ({'-'.join(map(str, interval(draws[s])))}; {held.seats[s]})"
            for s in large
        ]
        preferred = held.country == "australia" and given == "polls"
        for one in two_party_preferred(transfers.lineup, transfers.trial, votes, 0) if preferred else ():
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
            evidence = evidence if inputs.runoff_polls or not polls else "first-round polls alone"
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
