"""From a snapshot to the forecast's document and stored draws."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import orjson

from seatcast import __version__
from seatcast.engine.arrays.crew import ALONE, Crew, Progress
from seatcast.engine.arrays.devices import find_hardware
from seatcast.engine.declared.election import Election
from seatcast.engine.notices import Notice, notice
from seatcast.engine.run.forecast import Forecast, forecast
from seatcast.engine.run.night_ahead import awaits_results, compile_for_the_night
from seatcast.features.forecasts import packing
from seatcast.features.forecasts.document import Heading
from seatcast.features.forecasts.formats import upgrade
from seatcast.features.forecasts.request import Snapshot
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.validation import dump, to_json, validate
from seatcast.wording import warned

_HELD = {"polls": notice("polls_in_doubt"), "results": notice("results_in_doubt")}


@dataclass(frozen=True)
class Listing:
    """What the history of an election needs to know of a forecast, without opening it."""

    as_of: datetime.date
    embargoed_until: datetime.date | None
    public_from: datetime.datetime | None
    headline: dict[str, Any]


def compute(task: Task, progress: Progress) -> Outcome:
    request = upgrade(task.request["snapshot"], task.request["format"])
    snapshot: Snapshot = validate(Snapshot, request | {"election": _election(to_json(request["election"]))})
    tables = task.tables()
    document, result = make_forecast(
        snapshot,
        tables,
        progress,
        task.id,
        task.request["election_id"],
        task.crew,
        held_notices(task.request),
    )
    inputs, stages = snapshot.inputs(tables)[0], (snapshot.model, snapshot.geography)
    if task.request["election_id"] and not task.request.get("what_if") and awaits_results(inputs, *stages):
        task.when_idle(partial(compile_for_the_night, inputs, *stages, snapshot.draws))
    return as_outcome(snapshot, document, result, snapshot.released)


@lru_cache(maxsize=2)
def _election(definition: bytes) -> Election:
    """It seldom changes between forecasts, and keeps what has been worked out from it."""
    return validate(Election, orjson.loads(definition))


def as_outcome(
    snapshot: Snapshot, document: dict[str, Any], result: Forecast, released: datetime.datetime | None
) -> Outcome:
    day = released and snapshot.election.day(released)
    listing = Listing(snapshot.day, day, released, _headline(snapshot, result))
    return Outcome(to_json(document), packing.pack(result.stored), (listing, "count" in document))


def make_forecast(
    snapshot: Snapshot,
    tables: Mapping[str, Any],
    progress: Progress,
    id: str,
    election_id: str | None = None,
    crew: Crew = ALONE,
    held: Sequence[Notice] = (),
) -> tuple[dict[str, Any], Forecast]:
    inputs, hidden = snapshot.inputs(tables)
    result = forecast(
        replace(inputs, progress=progress), snapshot.model, snapshot.geography, snapshot.draws, crew
    )
    return write_up(snapshot, result, id, election_id, (*hidden, *held)), result


def held_notices(request: Mapping[str, Any]) -> list[Notice]:
    return [_HELD[kind] for kind in request.get("held", ())]


def write_up(
    snapshot: Snapshot,
    result: Forecast,
    id: str,
    election_id: str | None,
    notices: Sequence[Notice],
    joint: str | None = None,
) -> dict[str, Any]:
    heading = Heading(
        joint=joint,
        id=id,
        election=election_id,
        name=snapshot.election.name,
        date=snapshot.election.date,
        as_of=snapshot.day,
        rehearsal=snapshot.rehearsal,
        created_at=datetime.datetime.now(datetime.UTC),
        model=chosen(snapshot.model),
        geography=chosen(snapshot.geography),
        draws=result.draws,
        effective_draws=result.effective_draws,
        stored_draws=len(result.stored),
        standard_error=0.5 / result.effective_draws**0.5,
        seed=snapshot.seed,
        polls_used=len(snapshot.screened.polls),
        device=find_hardware().name,
        version=__version__,
        **warned((*[notice("rehearsal")] * snapshot.rehearsal, *notices, *result.warnings)),
    )
    return {**vars(heading), **vars(result.odds), **result.report}


def chosen(stage: Any) -> dict[str, Any]:
    return {"type": stage.type, **dump(stage, exclude_defaults=True)}


def _headline(snapshot: Snapshot, result: Forecast) -> dict[str, Any]:
    def seats(odds: Any) -> dict[str, float]:
        return {name: getattr(odds.seats, name) for name in ("mean", "median", "low", "high")}

    return {
        "model": {"type": chosen(snapshot.model)["type"]},
        "parties": [
            {
                "id": party.id,
                "percent": vars(party.percent),
                "seats": seats(party),
                "p_largest": party.p_largest,
                "p_majority": party.p_majority,
            }
            for party in result.odds.parties
            if not party.local
        ],
        "coalitions": [
            {"id": coalition.id, "seats": seats(coalition), "p_majority": coalition.p_majority}
            for coalition in result.odds.coalitions
        ],
    }
