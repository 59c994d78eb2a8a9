"""The count so far, as arrays in the order of the night's ballot."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.geography.swing.layout import Candidacies
from seatcast.engine.geography.swing.night.field import Field, Runner
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Report, Results

# Room for new names, so that they leave the shape of the compiled kernel as it is.
SPARE_NAMES = 64
# First votes say no more of a district's list votes than this much of their own count would.
MOST_COVERED_BY_FIRST_VOTES = 0.5


@dataclass(frozen=True, eq=False)
class Count:
    ballot: Ballot
    """With its constituencies' results."""
    entry: Int[np.ndarray, "candidacy"]
    """The position among the swing's candidacies, or -1."""
    share: Float[np.ndarray, "candidacy"]
    """As expected before the results; zero for padding."""
    chance: Float[np.ndarray, "candidacy"]
    votes: Float[np.ndarray, "candidacy"]
    called: Bool[np.ndarray, "candidacy"]
    observed: Float[np.ndarray, "candidacy"]
    """The share that the results suggest."""
    covered: Float[np.ndarray, "district"]
    """How much of its vote `observed` is worth."""
    counted: Float[np.ndarray, "district"]
    """How much of its vote is in `votes`."""
    remaining: Float[np.ndarray, "district"]
    """The votes expected still to come."""
    totals: Float[np.ndarray, "district"]
    """The votes counted."""
    pooled: dict[str, float]
    """The votes of names that found no slot, and lie among the others."""


def read_count(
    election: Election, candidacies: Candidacies, results: Results, field: Field, blank_ratio: float
) -> Count:
    counted, totals = np.zeros((2, len(election.districts)))
    for district, report in results.districts.items():
        counted[district], totals[district] = report.counted, report.total
    contested = np.array(
        [not (d in results.districts and results.districts[d].unopposed) for d in range(len(totals))]
    )
    final = _final_sizes(candidacies.size, counted * contested, totals * contested)
    remaining = final * (1 - counted)
    tables: list[dict[str, float]] = [{} for _ in election.districts]
    for runner in field.runners:
        tables[runner.district][runner.name] = runner.votes + runner.share * remaining[runner.district]

    tonight = _with_constituencies(election, results)
    usual = len(candidacies.ballot.names)
    new = len({name for table in tables for name in table} | set(candidacies.ballot.names)) - usual
    names = usual + SPARE_NAMES * (1 + new // SPARE_NAMES)
    ballot = lay_out(tonight, tables, blank_ratio, widths=field.widths, least_names=names)
    blank = ballot.blank.copy()
    for district, report in results.districts.items():
        if report.blank is not None and report.total:
            blank[district] = report.blank / report.total

    found = {(runner.district, runner.name): runner for runner in field.runners}
    nobody, districts = Runner("", 0, -1, 0, chance=0), ballot.districts
    places = zip(districts.contest.tolist(), districts.party.tolist(), districts.real.tolist(), strict=True)
    runners = [found.get((d, ballot.names[party]), nobody) if real else nobody for d, party, real in places]
    votes = np.array([runner.votes for runner in runners], float)
    observed, covered = votes / totals.clip(1e-30)[districts.contest], counted * contested
    for district, (weight, shares) in _implied_by_first_votes(election, candidacies, results).items():
        covered[district] = weight
        for slot in np.flatnonzero((districts.contest == district) & districts.real):
            observed[slot] = shares.get(runners[slot].name, np.nan)
    calls = {(d, report.called) for d, report in results.districts.items() if report.call_stands}
    return Count(
        ballot=replace(ballot, blank=blank),
        entry=np.array([runner.entry for runner in runners]),
        share=np.array([runner.share for runner in runners], float),
        chance=np.array([runner.chance for runner in runners], float),
        votes=votes,
        called=np.array([(runner.district, runner.name) in calls for runner in runners]),
        observed=observed,
        covered=covered,
        counted=counted,
        remaining=remaining,
        totals=totals,
        pooled=field.pooled,
    )


def _final_sizes(
    size: Float[np.ndarray, "district"],
    counted: Float[np.ndarray, "district"],
    totals: Float[np.ndarray, "district"],
) -> Float[np.ndarray, "district"]:
    """Each district's valid votes, once all are counted. Turnout changes elsewhere as it has in the count."""
    if not counted.any():
        return size
    change = totals.sum() / (size @ counted)
    # Sizes that were no counts of votes only say how the districts compare.
    doubt = 2 if 0.5 < change < 2 else 0
    change += (1 - change) * doubt / (doubt + counted.sum())
    return np.divide(totals, counted, out=size * change, where=counted > 0)


def _with_constituencies(election: Election, results: Results) -> Election:
    def update(position: int, district: District) -> District:
        seats = []
        for seat in district.constituencies:
            if report := results.constituencies.get((position, seat.id)):
                votes = report.votes or seat.previous
                seat = replace(
                    seat,
                    votes=votes,
                    previous_votes=seat.previous,
                    counted_percent=100 * report.counted,
                    called=report.called,
                )
            seats.append(seat)
        return replace(district, constituencies=tuple(seats))

    if not results.constituencies:
        return election
    return replace(election, districts=tuple(map(update, range(len(election.districts)), election.districts)))


def _implied_by_first_votes(
    election: Election, candidacies: Candidacies, results: Results
) -> dict[int, tuple[float, dict[str, float]]]:
    """For districts with no list votes yet: their previous shares, swung as their constituencies have."""
    before: list[dict[str, float]] = [defaultdict(float) for _ in election.districts]
    now: list[dict[str, float]] = [defaultdict(float) for _ in election.districts]
    reported = np.zeros(len(election.districts))
    for position, district in enumerate(election.districts):
        own = results.districts.get(position)
        for seat in () if own and own.counted else district.constituencies:
            report = results.constituencies.get((position, seat.id))
            if report and report.counted and (valid := sum(seat.previous.values())):
                reported[position] += report.counted / len(district.constituencies)
                for name, votes in seat.previous.items():
                    before[position][name] += votes / valid * report.counted
                for name, votes in report.votes.items():
                    now[position][name] += votes / report.total * report.counted
    if not reported.any():
        return {}
    race = resolve(election)
    before, covered, reported = race.past.inherit(before), {}, reported * race.places.in_constituencies
    stated = race.past.stated(candidacies.ballot.names)[candidacies.party]
    previous = np.where(
        race.past.has_votes[candidacies.district], candidacies.previous, stated * (len(reported) == 1)
    )
    for position in np.flatnonzero(reported).tolist():
        shares, mass = {}, sum(now[position].values())
        for entry in np.flatnonzero((candidacies.district == position) & (previous > 0)):
            name = candidacies.ballot.names[candidacies.party[entry]]
            if name != OTHERS and before[position].get(name) and now[position].get(name):
                swing = np.sqrt(now[position][name] / mass) - np.sqrt(before[position][name] / mass)
                shares[name] = max(np.sqrt(previous[entry]) + swing, 0) ** 2
        covered[position] = (MOST_COVERED_BY_FIRST_VOTES * reported[position], shares)
    return covered


@dataclass(frozen=True)
class Reported:
    district: str
    constituency: str | None
    counted_percent: float
    """100 means declared, unless votes are still to be transferred."""
    called: str | None
    """The party that an editor has called the seat for, until it is declared."""
    round: int = 1
    """The latest that has votes. `counted_percent` is of it."""
    transfers_to_come: bool = False
    """Whether the seats wait for a further round or count."""


@dataclass(frozen=True)
class CountSoFar:
    districts: int
    declared: int
    """How many of the districts are."""
    counted_percent: float
    """Of the valid votes expected in all districts. Once a second round has begun, of its districts."""
    reported: list[Reported]
    round: int = 1
    """2 once a second round has begun."""


def _places(election: Election, results: Results) -> list[tuple[str, str | None, Report]]:
    ids = [district.id for district in election.districts]
    return [
        *((ids[district], None, report) for district, report in sorted(results.districts.items())),
        *(
            (ids[district], seat, report)
            for (district, seat), report in sorted(results.constituencies.items())
        ),
    ]


def count_so_far(election: Election, results: Results, share_counted: float) -> CountSoFar:
    districts = {district.id: district for district in election.districts}
    reported = [
        _reported(election, districts[id], seat, report) for id, seat, report in _places(election, results)
    ]
    whole = [one for one in reported if one.constituency is None]
    declared = sum(one.counted_percent == 100 and not one.transfers_to_come for one in whole)
    count = CountSoFar(len(election.districts), declared, float(100 * share_counted), reported)
    second = [one.counted_percent for one in whole if one.round > 1]
    if not (second and election.rule.method and election.rule.method.type == "two-round"):
        return count
    waiting = count.districts - declared + second.count(100)
    return replace(count, round=2, counted_percent=sum(second) / waiting)


def _reported(election: Election, own: District, seat: str | None, report: Report) -> Reported:
    if not (rounds := report.rounds):
        return Reported(own.id, seat, 100 * report.counted, report.called if report.counted < 1 else None)
    decided, latest = rounds.decide(election, own), rounds.counts.get(rounds.latest)
    called = None if decided or own.seats > 1 else report.called
    percent = 100.0 if decided else 100 * latest.counted if latest else 0.0
    return Reported(own.id, seat, percent, called, rounds.latest, not decided)


def overturned_calls(election: Election, results: Results) -> tuple[Notice, ...]:
    return tuple(
        notice("call_overturned", place=seat or district, party=report.called)
        for district, seat, report in _places(election, results)
        if report.called and report.counted == 1 and not report.rounds
        if any(
            election.can_win(name) and votes > report.votes.get(report.called, 0)
            for name, votes in report.votes.items()
        )
    )
