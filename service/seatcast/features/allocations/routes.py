from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.declared.rule import Rule
from seatcast.engine.errors import InvalidInput
from seatcast.features import examples
from seatcast.features.allocations.allocation import Allocation
from seatcast.features.allocations.files import request_from_blt
from seatcast.features.allocations.request import AllocationRequest
from seatcast.features.uploads.receiving import only_file
from seatcast.platform.problems import Refusal, not_found
from seatcast.platform.validation import dump
from seatcast.platform.web.access import PUBLIC, READ
from seatcast.platform.web.readers import Reader
from seatcast.platform.web.responses import Page, json_response
from seatcast.platform.web.routing import feature_router
from seatcast.reading.limits import TooLarge
from seatcast.wording import worded

router = feature_router("Rules")

EXAMPLE = {"rules": {"preset": "dhondt", "threshold_percent": 5}, "districts": examples.ELECTION["districts"]}


@dataclass(frozen=True)
class Preset:
    id: str
    rules: Rule
    """Spelled out. It can be sent as an election's `rules`, as it is or changed."""


BLT = """3 1
40 1 0
35 2 0
25 3 2 0
0
"Ada" "Harbour"
"Ben" "Summit"
"Cy" "Meadow"
"Mayor"
"""
TAKES_BLT = {
    "x-file-with": "rules",
    "requestBody": {
        "required": True,
        "content": {"text/plain": {"schema": {"type": "string"}, "example": BLT}},
    },
}


@router.post("/v1/allocations", openapi_extra=READ | TAKES_BLT, response_model=Allocation)
async def allocate(
    request: Request,
    reader: Reader,
    # Not optional: the schema would then allow a JSON null.
    body: Annotated[AllocationRequest, Body(examples=[EXAMPLE])] = None,  # type: ignore[assignment]
    rules: Annotated[
        str | None,
        Query(max_length=2000, description="Makes the body a BLT file: a preset, or a rule in JSON."),
    ] = None,
    seed: Annotated[int | None, Query(description="For a BLT file: as `seed` in a JSON request.")] = None,
    encoding: Annotated[str | None, Query(description="For a BLT file that is not in Unicode.")] = None,
) -> Response:
    """Count a result exactly, and explain it. Nothing is stored."""
    if rules is None and body is None:
        raise InvalidInput("body", "This field is required. Add it.")
    if rules is None and (seed, encoding) != (None, None):
        raise InvalidInput(
            "query", "These options go with a BLT file and its `rules`. JSON holds its own `seed`."
        )
    file = await only_file(request, request.state.body)

    def count() -> Response:
        from seatcast.features.allocations import explain

        try:
            election = body if rules is None else request_from_blt(file, rules, seed or 0, encoding)
        except TooLarge as error:
            raise Refusal(413, str(error)) from None
        return json_response(worded(explain.allocate(election, election.seed)))

    async with reader.pages.turn():
        return await run_in_threadpool(count)


@router.get("/v1/rules", openapi_extra=PUBLIC, response_model=Page[Preset])
async def list_rules() -> Response:
    return json_response(Page([dump(Preset(*preset)) for preset in PRESETS.items()], None))


@router.get("/v1/rules/{id}", openapi_extra=PUBLIC, response_model=Preset)
async def get_rule(id: str) -> Response:
    if id not in PRESETS:
        raise not_found("preset", id)
    return json_response(dump(Preset(id, PRESETS[id])))
