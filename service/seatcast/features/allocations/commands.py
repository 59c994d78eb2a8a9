from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from seatcast.platform.terminal import AsJson, RequestFile, fail, print_table, reporting_errors
from seatcast.wording import for_operator, worded

if TYPE_CHECKING:
    from seatcast.features.allocations.allocation import Allocation, DistrictResult

commands = typer.Typer()

ROUNDS_IN_A_TABLE = 8


@commands.command()
def allocate(
    file: RequestFile,
    rules: Annotated[
        str | None,
        typer.Option(help="Makes the file a BLT file of ranked papers: a preset, or a rule in JSON."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Replaces the request's seed.", min=0, max=2**32 - 1)
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="For a BLT file that is not in Unicode.")] = None,
    as_json: AsJson = False,
) -> None:
    """Count a result exactly, with no server. The file is a request to /v1/allocations, or a BLT file."""
    from seatcast.features.allocations import explain
    from seatcast.features.allocations.files import request_from_blt
    from seatcast.features.allocations.request import AllocationRequest
    from seatcast.platform.validation import parse_json, to_json, validate

    with reporting_errors():
        content = file.read()
        if rules is not None:
            request = request_from_blt(content, rules, 0, encoding)
        elif content.strip() and b"{" not in content:
            fail("This is not valid JSON. With a BLT file, add --rules, such as `--rules scotland-stv`.")
        else:
            request = validate(AllocationRequest, parse_json(content))
        allocation = explain.allocate(request, request.seed if seed is None else seed)
    if as_json:
        typer.echo(to_json(worded(allocation)))
    else:
        _print_allocation(allocation)


def _print_allocation(allocation: Allocation) -> None:
    won = sorted(allocation.seats.items(), key=lambda pair: -pair[1])
    vacant = f", {allocation.vacant} vacant" if allocation.vacant else ""
    undecided = f", {allocation.undecided} undecided" if allocation.undecided else ""
    for district in allocation.districts:
        if district.rounds:
            _print_rounds(district)
    title = f"{allocation.house} seats{vacant}{undecided}"
    print_table(["Party", "Seats"], [pair for pair in won if pair[1]], title)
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
            if not isinstance(person, str)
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


def _print_rounds(district: DistrictResult) -> None:
    for start in range(0, len(district.rounds), ROUNDS_IN_A_TABLE):
        rounds = district.rounds[start : start + ROUNDS_IN_A_TABLE]
        rows = [
            [
                name,
                *(_figure(each.votes.get(name) or None, 5) for each in rounds),
                "elected" * (name in district.elected),
            ]
            for name in district.rounds[0].votes
        ]
        if rounds[-1].exhausted:
            rows.append(["(exhausted)", *(_figure(each.exhausted, 5) for each in rounds), ""])
        print_table(["Candidate", *(str(each.number) for each in rounds), ""], rows, district.id)
    for each in district.rounds:
        typer.echo(f"{each.number}. {each.explanation}")
    typer.echo()


def _figure(votes: float | None, decimals: int = 2) -> str:
    return "" if votes is None else f"{votes:,.{decimals}f}".rstrip("0").rstrip(".")
