"""Ordering a joint forecast, making it, and filing each election's part as an ordinary forecast."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated

import orjson
from sqlalchemy.orm import Session

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.options import Limits, Name, When
from seatcast.engine.declared.references import refuse_repeats
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.margins.model import Margins
from seatcast.engine.races.field import find_sides
from seatcast.engine.run.forecast import forecast_together
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts.compute import as_outcome, held_notices, write_up
from seatcast.features.forecasts.formats import upgrade
from seatcast.features.forecasts.request import ForecastRequest, Method, Snapshot
from seatcast.features.forecasts.work import FORECAST, Draft, draft_forecast, file_forecast
from seatcast.features.tables import store as tables
from seatcast.platform.database import new_id
from seatcast.platform.jobs.kinds import JobKind, Outcome, Task
from seatcast.platform.jobs.rows import JobRow, ResultRow
from seatcast.platform.jobs.store import Order
from seatcast.platform.validation import to_json, validate

MOST_ELECTIONS, MOST_RACES = 10, 2000


@dataclass(frozen=True, kw_only=True)
class JointRequest(Method):
    elections: Annotated[tuple[Name, ...], Limits(min_length=1, max_length=MOST_ELECTIONS)]
    """Stored elections of one day and the same two main parties."""
    as_of: When | None = None
    rehearsal: bool | None = None

    def __post_init__(self) -> None:
        refuse_repeats("elections", self.elections)
        if self.geography not in (None, Margins()):
            raise InvalidInput("geography", "Only the geography `margins` joins elections. Leave it out.")


@dataclass(frozen=True, kw_only=True)
class JointForecast:
    id: str
    forecasts: dict[str, str]
    """By election: the id of an ordinary forecast. Row n of each one's draws is the same world."""
    draws: int
    seed: int
    created_at: datetime.datetime


def draft_joint(db: Session, request: JointRequest) -> list[Draft]:
    options = {one.name: getattr(request, one.name) for one in fields(request) if one.name != "elections"}
    options["geography"], drafts = Margins(), {}
    # In one order, so that two requests cannot each hold a lock that the other needs.
    for id in sorted(request.elections):
        try:
            drafts[id] = draft_forecast(db, ForecastRequest(election=id, **options))
        except InvalidInput as error:
            raise InvalidInput(error.field, f"In the election {id!r}: {error.message}") from None
    _check_together({id: draft.snapshot for id, draft in drafts.items()})
    # Made-up results in one election would reach the others.
    rehearsed = {draft.snapshot.rehearsal for draft in drafts.values()}
    what_if = len(rehearsed) > 1 or any(draft.what_if for draft in drafts.values())
    return [replace(drafts[id], what_if=what_if) for id in request.elections]


def _check_together(snapshots: dict[str, Snapshot]) -> None:
    def described(snapshot: Snapshot) -> tuple[str, str]:
        first, second = find_sides(snapshot.election.canonical, snapshot.screened.polls)
        return f"is held on {snapshot.election.date or 'no date'}", f"is between {first} and {second}"

    (first, usual), *rest = ((id, described(snapshot)) for id, snapshot in snapshots.items())
    for id, facts in rest:
        for fact, other, fix in zip(
            facts, usual, ("one `date`", "the same ids for their parties"), strict=True
        ):
            if fold(fact) != fold(other):
                raise InvalidInput("elections", f"{id!r} {fact}, and {first!r} {other}. Give them {fix}.")
    if (races := sum(len(one.election.districts) for one in snapshots.values())) > MOST_RACES:
        raise InvalidInput(
            "elections", f"They have {races:,} districts in all, and the most is {MOST_RACES:,}."
        )


def order_joint(db: Session, drafts: Sequence[Draft], passing: bool = False) -> Order:
    orders = [draft.order(db, passing) for draft in drafts]
    members = [{"id": new_id(), "request": order.request, "tables": order.tables} for order in orders]
    versions = {
        f"{at} {name}": id for at, order in enumerate(orders) for name, id in (order.tables or {}).items()
    }
    return Order(JOINT_FORECAST, members, None, versions, any(order.long for order in orders))


def compute(task: Task, progress: Progress) -> Outcome:
    requests, uploaded = [member["request"] for member in task.request], task.tables()
    snapshots: list[Snapshot] = [
        validate(Snapshot, upgrade(one["snapshot"], one["format"])) for one in requests
    ]
    seen = [
        snapshot.inputs({name: uploaded[f"{at} {name}"] for name in member["tables"]})
        for at, (snapshot, member) in enumerate(zip(snapshots, task.request, strict=True))
    ]
    first = snapshots[0]
    results = forecast_together([inputs for inputs, _ in seen], first.model, first.draws, progress, task.crew)
    # Through the results, a poll under embargo in one election has a part in all.
    released = max(filter(None, (snapshot.released for snapshot in snapshots)), default=None)
    outcomes = []
    for member, request, snapshot, (_, hidden), result in zip(
        task.request, requests, snapshots, seen, results, strict=True
    ):
        notices = (*hidden, *held_notices(request))
        document = write_up(snapshot, result, member["id"], request["election_id"], notices, task.id)
        outcomes.append(as_outcome(snapshot, document, result, released))
    joint = JointForecast(
        id=task.id,
        forecasts={member["request"]["election_id"]: member["id"] for member in task.request},
        draws=results[0].draws,
        seed=first.seed,
        created_at=datetime.datetime.now(datetime.UTC),
    )
    return Outcome(to_json(joint), notes=outcomes)


def _file(db: Session, joint: JobRow, outcome: Outcome) -> None:
    members = zip(orjson.loads(joint.request), outcome.notes, strict=True)
    times = {name: getattr(joint, name) for name in ("created_at", "started_at", "finished_at")}
    on_the_night = any(part.notes[1] for part in outcome.notes)
    for member, part in sorted(members, key=lambda pair: pair[0]["request"]["election_id"] or ""):
        election = db.get(ElectionRow, member["request"]["election_id"] or "")
        job = JobRow(
            id=member["id"],
            kind=FORECAST.name,
            queue=joint.queue,
            election_id=election and election.id,
            request=to_json(member["request"]),
            tables=member["tables"],
            status="succeeded",
            progress=1,
            **times,
        )
        db.add(job)
        db.flush()
        db.add(ResultRow(id=job.id, document=part.document, data=part.data))
        db.flush()
        file_forecast(db, job, replace(part, notes=(part.notes[0], on_the_night)))
    # The snapshots are now kept with the forecasts, and go when those do.
    joint.request = b"[]"


JOINT_FORECAST = JobKind("joint-forecast", "/v1/joint-forecasts", compute, _file, tables.load)
