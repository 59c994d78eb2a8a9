from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Response
from starlette.concurrency import run_in_threadpool

from seatcast import examples
from seatcast.allocations.request import AllocationRequest
from seatcast.engine.rules.allocation import Allocation
from seatcast.engine.rules.presets import PRESETS
from seatcast.engine.rules.rule import Rule
from seatcast.problems import not_found
from seatcast.validation import dump
from seatcast.web.access import PUBLIC, READ
from seatcast.web.readers import Reader
from seatcast.web.responses import Page, json_response
from seatcast.web.routing import feature_router

router = feature_router("Rules")

EXAMPLE = {"rules": {"preset": "dhondt", "threshold_percent": 5}, "districts": examples.ELECTION["districts"]}


@dataclass(frozen=True)
class Preset:
    id: str
    rules: Rule
    """Spelled out. It can be sent as an election's `rules`, as it is or changed."""


@router.post("/v1/allocations", openapi_extra=READ, response_model=Allocation)
async def allocate(body: Annotated[AllocationRequest, Body(examples=[EXAMPLE])], reader: Reader) -> Response:
    """Count a result exactly, and explain it. Nothing is stored."""

    def count() -> Response:
        from seatcast.engine.rules.exact import count_exactly

        return json_response(count_exactly(body, body.seed))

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
