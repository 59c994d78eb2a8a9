"""Reading and settling doubts. Writers hold the election's lock."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from seatcast.engine.errors import listed
from seatcast.features.doubts import places
from seatcast.features.doubts.rows import DoubtRow, Status
from seatcast.features.doubts.slips import Cause, Doubt
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.platform.database import new_id, now
from seatcast.platform.web.links import link

Hold = Annotated[bool, Query(description="False uses what is sent at once, however improbable it is.")]


@dataclass(frozen=True)
class DoubtEntry:
    id: str | None
    """Null in a dry run, as is `url`."""
    url: str | None
    """POST to its `/confirm` or `/reject`."""
    kind: str
    """`result` or `poll`."""
    label: str
    """The place, or the poll's pollster, area and date."""
    district: str | None
    constituency: str | None
    poll: str | None
    """The poll's id."""
    cause: Cause
    reason: str
    status: Status
    at: datetime.datetime
    release_at: datetime.datetime | None
    """When a result that could be true is used after all, if nobody has corrected or rejected it."""


def query(election_id: str) -> Select[Any]:
    return select(DoubtRow).filter_by(election_id=election_id).order_by(DoubtRow.at, DoubtRow.subject)


def of(db: Session, election: ElectionRow, kind: str) -> dict[str, DoubtRow]:
    """By subject."""
    rows = db.scalars(query(election.id).filter_by(kind=kind))
    if kind != "result":
        return {row.subject: row for row in rows}
    return {places.renamed(elections.definition(election), row.subject): row for row in rows}


def hold(
    db: Session, election: ElectionRow, kind: str, subject: str, doubt: Doubt, **details: Any
) -> DoubtRow:
    details |= {"cause": doubt.cause, "reason": doubt.reason}
    row = DoubtRow(
        id=new_id(),
        election_id=election.id,
        kind=kind,
        subject=subject,
        status="held",
        at=now(),
        details=details,
    )
    db.add(row)
    return row


def states(doubts: Mapping[str, DoubtRow]) -> dict[str, Any]:
    """For the log."""
    return {subject: {"status": row.status, "details": row.details} for subject, row in doubts.items()}


def restore(db: Session, election: ElectionRow, kind: str, given: Mapping[str, Any]) -> None:
    """An editor is at the desk, so no clock releases these."""
    current = of(db, election, kind)
    for subject, state in given.items():
        if subject in current:
            db.delete(current[subject])
        if state:
            db.add(DoubtRow(election_id=election.id, kind=kind, subject=subject, **state))


def present(row: DoubtRow, dry_run: bool = False) -> DoubtEntry:
    district, constituency = places.place_of(row.subject) if row.kind == "result" else (None, None)
    return DoubtEntry(
        id=None if dry_run else row.id,
        url=None if dry_run else link(f"/v1/elections/{quote(row.election_id)}/doubts/{row.id}"),
        kind=row.kind,
        label=row.details["label"],
        district=district,
        constituency=constituency,
        poll=row.subject if row.kind == "poll" and not dry_run else None,
        cause=row.details["cause"],
        reason=row.details["reason"],
        status=row.status,
        at=row.at,
        release_at=row.due_at if row.kind == "result" else None,
    )


def with_verdicts(summary: str, before: Mapping[str, Any], doubts: Mapping[str, DoubtRow]) -> str:
    """A line for the log, which adds how the doubts differ from their `states` before."""
    changed = [state for subject, state in states(doubts).items() if state != before.get(subject)]
    verdicts = {
        "Held in doubt": [state for state in changed if state["status"] == "held"],
        "Rejected, as since corrected": [state for state in changed if state["status"] == "rejected"],
        "No longer in doubt": [state for subject, state in before.items() if subject not in doubts],
    }
    said = [
        f"{what}: {listed(one['details']['label'] for one in found)}."
        for what, found in verdicts.items()
        if found
    ]
    return " ".join([summary, *said]).strip()
