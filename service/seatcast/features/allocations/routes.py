from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Response
from starlette.concurrency import run_in_threadpool

from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.declared.rule import Rule
from seatcast.features import examples
from seatcast.features.allocations.allocation import Allocation
from seatcast.features.allocations.request import AllocationRequest
from seatcast.platform.problems import not_found
from seatcast.platform.validation import dump
from seatcast.platform.web.access import PUBLIC, READ
from seatcast.platform.web.readers import Reader
from seatcast.platform.web.responses import Page, json_response
from seatcast.platform.web.routing import feature_router
from seatcast.wording import worded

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
        from seatcast.features.allocations import explain

        return json_response(worded(explain.allocate(body, body.seed)))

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
