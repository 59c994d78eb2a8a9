from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from seatcast.platform.terminal import AsJson, RequestFile, print_table, reporting_errors
from seatcast.wording import for_operator, worded

if TYPE_CHECKING:
    from seatcast.features.allocations.allocation import Allocation

commands = typer.Typer()


@commands.command()
def allocate(file: RequestFile, as_json: AsJson = False) -> None:
    """Count a result exactly, with no server. The file is a request to /v1/allocations."""
    from seatcast.features.allocations import explain
    from seatcast.features.allocations.request import AllocationRequest
    from seatcast.platform.validation import parse_json, to_json, validate

    with reporting_errors():
        request: AllocationRequest = validate(AllocationRequest, parse_json(file.read()))
        allocation = explain.allocate(request, request.seed)
    if as_json:
        typer.echo(to_json(worded(allocation)))
    else:
        _print_allocation(allocation)


def _print_allocation(allocation: Allocation) -> None:
    won = sorted(allocation.seats.items(), key=lambda pair: -pair[1])
    vacant = f", {allocation.vacant} vacant" if allocation.vacant else ""
    print_table(["Party", "Seats"], [pair for pair in won if pair[1]], f"{allocation.house} seats{vacant}")
    last_seats = [(district.id, district.last_seat) for district in allocation.districts]
    last_seats += [(share.area or "Nation", share.last_seat) for share in allocation.entitlements]
    tables: dict[tuple[str, ...], list[list[str | None]]] = {
        ("Area", "Last seat", "Next", "Votes needed"): [
            [area, seat.party, seat.next, _figure(seat.votes_needed)] for area, seat in last_seats if seat
        ],
        ("Below the threshold", "Step", "Area", "Votes", "Threshold"): [
            [miss.party, miss.step, miss.area or "Nation", _figure(miss.votes), _figure(miss.threshold_votes)]
            for miss in allocation.missed_thresholds
        ],
        ("Elected", "Party", "District", "Votes"): [
            [person.id, person.party, district.id, _figure(person.votes)]
            for district in allocation.districts
            for person in district.elected
        ],
        ("Tie between", "Step", "Area", "Won by", "Broken by"): [
            [", ".join(tie.between), tie.step, tie.area or "Nation", ", ".join(tie.winners), tie.broken_by]
            for tie in allocation.ties
        ],
        ("Clause", "Party", "Effect"): [
            [clause.id, ", ".join(clause.parties), clause.effect] for clause in allocation.clauses
        ],
    }
    for header, rows in tables.items():
        if rows:
            print_table(header, rows)
    for warning in for_operator(allocation.warnings):
        typer.echo(f"Warning: {warning}", err=True)


def _figure(votes: float | None) -> str:
    return "" if votes is None else f"{votes:,.2f}".rstrip("0").rstrip(".")
