"""A BLT file and its options, as a request to count one district."""

from dataclasses import replace

from seatcast.engine.declared.papers import RankedBallot
from seatcast.engine.errors import InvalidInput
from seatcast.features.allocations.request import AllocationRequest
from seatcast.platform.validation import parse_json, validate
from seatcast.reading.blt import read_blt
from seatcast.reading.options import ReadOptions
from seatcast.reading.source import open_source


def request_from_blt(content: bytes, rules: str, seed: int, encoding: str | None) -> AllocationRequest:
    """`rules` is a preset's name, or a rule in JSON."""
    file = read_blt(open_source(content, validate(ReadOptions, {"encoding": encoding})))
    try:
        rule = parse_json(rules.encode()) if rules.lstrip().startswith("{") else rules
    except InvalidInput as error:
        raise InvalidInput("rules", error.message) from None
    # The papers are checked already, and are many. One stands in for them, so that the rule is checked to suit.
    district = file.district | {"ballots": [RankedBallot(ranking=())]}
    request: AllocationRequest = validate(
        AllocationRequest, {"rules": rule, "seed": seed, "districts": [district]}
    )
    return replace(request, districts=(replace(request.districts[0], ballots=file.ballots),))
