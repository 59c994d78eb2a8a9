"""Reading and writing an election's polls."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from seatcast.database import new_id
from seatcast.elections import store as elections
from seatcast.elections.rows import ElectionRow
from seatcast.engine.errors import InvalidInput
from seatcast.engine.polls import MAX_POLLS, Poll, identity, in_terms_of
from seatcast.polls.rows import PollRow
from seatcast.problems import Refusal, not_found
from seatcast.validation import dump, validate


@dataclass(frozen=True, kw_only=True)
class StoredPoll(Poll):
    id: str | None = None
    """Given by the service. It is accepted so that what was read can be sent back."""


@dataclass(frozen=True)
class Added:
    rows: list[PollRow]
    """One for each distinct poll that was given, whether new or stored before."""
    created: int


def add(db: Session, election: ElectionRow, polls: Sequence[Poll]) -> Added:
    """Store those polls that are new. They must be `in_terms_of` the election, which must be locked."""
    stored = {row.fingerprint: row for row in db.scalars(query(election.id))}
    count, position = len(stored), max((row.position for row in stored.values()), default=0)
    given: dict[str, PollRow] = {}
    for poll in polls:
        key = _fingerprint(poll)
        if key not in stored:
            position += 1
            stored[key] = PollRow(
                id=new_id(), election_id=election.id, position=position, fingerprint=key, body=_body(poll)
            )
            db.add(stored[key])
        elif poll.published and "published" not in stored[key].body:
            # A copy that brings an embargo must not lose it.
            stored[key].body = _body(poll)
        given[key] = stored[key]
    if len(stored) > MAX_POLLS:
        raise InvalidInput("polls", f"An election holds at most {MAX_POLLS:,} polls. Delete old ones first.")
    if len(stored) > count:
        elections.note_change(election)
    return Added(list(given.values()), len(stored) - count)


def correct(db: Session, election: ElectionRow, row: PollRow, poll: Poll) -> None:
    poll = in_terms_of(elections.definition(election), poll)
    twin = db.scalar(
        query(election.id).where(PollRow.fingerprint == _fingerprint(poll), PollRow.id != row.id)
    )
    if twin:
        raise Refusal(409, f"That would repeat poll {twin.id}. Delete this one instead.")
    row.fingerprint, row.body = _fingerprint(poll), _body(poll)
    elections.note_change(election)


def find(db: Session, election_id: str, id: str) -> PollRow:
    if (row := db.scalar(query(election_id).where(PollRow.id == id))) is None:
        raise not_found("poll", id)
    return row


def load(db: Session, election_id: str) -> tuple[Poll, ...]:
    return validate(tuple[Poll, ...], db.scalars(query(election_id).with_only_columns(PollRow.body)).all())


def query(election_id: str) -> Select[Any]:
    return select(PollRow).where(PollRow.election_id == election_id).order_by(PollRow.position)


def present(row: PollRow) -> dict[str, Any]:
    return {"id": row.id, **row.body}


def _body(poll: Poll) -> dict[str, Any]:
    return dump(poll, Poll, exclude_defaults=True)


def _fingerprint(poll: Poll) -> str:
    return hashlib.sha256(repr(identity(poll)).encode()).hexdigest()
