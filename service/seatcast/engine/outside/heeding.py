"""Putting the outside estimates to a fitted geography, and saying that it was done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import NOTABLE_PERCENT, Kind, OutsideEstimate
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.notices import Notice, notice
from seatcast.engine.outside.district_shares import is_pattern, weigh_district_shares
from seatcast.engine.outside.revising import revised, unreported
from seatcast.engine.outside.seat_totals import weigh_seat_totals
from seatcast.engine.outside.shifts import lay_shifts
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.results import Results, read_results
from seatcast.engine.resolved.stages import Inputs, Opinion, SeatCounter, Spread


@dataclass(frozen=True, kw_only=True)
class UsedEstimate:
    source: str
    kind: Kind
    sd: float | dict[str, float] | None
    """As given."""
    districts: int | None = None
    """How many it speaks of, less those that are declared."""
    areas: tuple[str, ...] | None = None
    points: dict[str, float] | None = None
    pattern_only: bool | None = None
    seats: dict[str, float] | None = None
    seats_without: dict[str, float] | None = None
    """The mean totals before it was weighed in."""


def names_spoken_of(election: Election, estimates: Sequence[OutsideEstimate]) -> list[dict[str, float]]:
    """By district: those that must keep a line of their own on the ballot."""
    names: list[dict[str, float]] = [{} for _ in election.districts]
    for estimate in estimates:
        for at in estimate.districts(election):
            names[at] |= dict.fromkeys(_named(election, estimate, at), 1)
    return names


def heed_in_districts(
    inputs: Inputs, opinion: Opinion, spread: Spread, results: Results, shifted: bool = False
) -> Spread:
    """The shifts, unless the spread is `shifted` already, and then the estimates by district."""
    election = inputs.election
    shifts = lay_shifts(election, spread.ballot, inputs.estimates)
    if shifts and not shifted:
        spread = revised(spread, shifts.only_in(unreported(results, len(election.districts))))
    declared = {at for at, report in results.districts.items() if report.counted == 1}
    for estimate in inputs.estimates:
        if not (districts := [at for at in estimate.districts(election) if at not in declared]):
            continue
        used = UsedEstimate(
            source=estimate.source, kind=estimate.kind, sd=estimate.sd, districts=len(districts)
        )
        if estimate.points:
            used = replace(used, areas=estimate.areas, points=estimate.points)
            said = notice("shifted", source=estimate.source, areas=estimate.areas, points=estimate.points)
        else:
            spread = revised(
                spread, weigh_district_shares(election, opinion, spread, results, shifts, estimate)
            )
            used = replace(used, pattern_only=is_pattern(election, estimate))
            said = notice("district_estimate_used", source=estimate.source, count=len(districts))
        spread = _noted(spread, used, said, *_not_standing(election, spread.ballot, estimate, districts))
    return spread


def heed_seat_totals(inputs: Inputs, opinion: Opinion, spread: Spread, counter: SeatCounter) -> Spread:
    if not any(estimate.seats for estimate in inputs.estimates):
        return spread
    results = read_results(inputs.election, inputs.tables.get("results"))
    if sum(report.counted == 1 for report in results.districts.values()) == len(inputs.election.districts):
        return spread
    for estimate in (one for one in inputs.estimates if one.seats):
        revision, before = weigh_seat_totals(inputs.election, opinion, spread, counter, results, estimate)
        used = UsedEstimate(
            source=estimate.source, kind="seats", sd=estimate.sd, seats=estimate.seats, seats_without=before
        )
        said = notice("seat_estimate_used", source=estimate.source, seats=estimate.seats)
        spread = _noted(revised(spread, revision), used, said)
    return spread


def _named(election: Election, estimate: OutsideEstimate, at: int) -> list[str]:
    if estimate.percent:
        row = estimate.percent[election.districts[at].id]
        return [name for name, percent in row.items() if percent >= NOTABLE_PERCENT and name != OTHERS]
    return list(estimate.points or ())


def _not_standing(
    election: Election, ballot: Ballot, estimate: OutsideEstimate, districts: list[int]
) -> list[Notice]:
    def stands(name: str, at: int) -> bool:
        return any((at, member) in ballot.candidacies for member in election.roster.members(name))

    if estimate.points:
        missing = [name for name in estimate.points if not any(stands(name, at) for at in districts)]
    else:
        missing = [
            f"{name} in {election.districts[at].id}"
            for at in districts
            for name in _named(election, estimate, at)
            if not stands(name, at)
        ]
    return [notice("estimate_of_absentees", source=estimate.source, names=missing)] * bool(missing)


def _noted(spread: Spread, used: UsedEstimate, *notices: Notice) -> Spread:
    report = {**spread.report, "estimates": [*spread.report.get("estimates", ()), used]}
    return replace(spread, report=report, warnings=(*spread.warnings, *notices))
