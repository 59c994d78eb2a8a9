"""Reading and writing an election's polls."""

import datetime
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import When
from seatcast.engine.declared.polls import MAX_POLLS, Poll, identity, in_terms_of
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.evidence import embargo_ends
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts.embargoes import hold_back
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.polls.rows import PollRow
from seatcast.platform.database import new_id, now
from seatcast.platform.problems import Refusal, not_found
from seatcast.platform.validation import dump, validate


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
    put_off = []
    for poll in polls:
        key = _fingerprint(poll)
        if key not in stored:
            position += 1
            stored[key] = PollRow(
                id=new_id(), election_id=election.id, position=position, fingerprint=key, body=_body(poll)
            )
            db.add(stored[key])
        elif _is_put_off(elections.definition(election), stored[key], poll):
            # A copy may bring or extend an embargo. Only a correction shortens one, as a copy may be stale.
            stored[key].body = _body(poll)
            put_off.append(poll)
        given[key] = stored[key]
    if len(stored) > MAX_POLLS:
        raise InvalidInput("polls", f"An election holds at most {MAX_POLLS:,} polls. Delete old ones first.")
    if len(stored) > count or put_off:
        _note_change(db, election, put_off)
    return Added(list(given.values()), len(stored) - count)


def correct(db: Session, election: ElectionRow, row: PollRow, poll: Poll) -> None:
    poll = in_terms_of(elections.definition(election), poll)
    twin = db.scalar(
        query(election.id).where(PollRow.fingerprint == _fingerprint(poll), PollRow.id != row.id)
    )
    if twin:
        raise Refusal(409, f"That would repeat poll {twin.id}. Delete this one instead.")
    versions = [poll]
    # The forecasts made so far hold the poll as it was, unless that is too unlike it to take its embargo.
    with suppress(InvalidInput):
        versions.append(replace(validate(Poll, row.body), published=poll.published))
    row.fingerprint, row.body = _fingerprint(poll), _body(poll)
    _note_change(db, election, versions)


def find(db: Session, election_id: str, id: str) -> PollRow:
    if (row := db.scalar(query(election_id).where(PollRow.id == id))) is None:
        raise not_found("poll", id)
    return row


def load(db: Session, election_id: str) -> tuple[Poll, ...]:
    return validate(tuple[Poll, ...], db.scalars(query(election_id).with_only_columns(PollRow.body)).all())


def under_embargo(db: Session, election: ElectionRow) -> list[Poll]:
    # Any zone is within two days of any other.
    recent = PollRow.body["published"].as_string() >= str(now().date() - datetime.timedelta(2))
    bodies = db.scalars(query(election.id).where(recent).with_only_columns(PollRow.body)).all()
    return [
        poll for poll in validate(list[Poll], bodies) if embargo_ends(elections.definition(election), [poll])
    ]


def query(election_id: str) -> Select[Any]:
    return select(PollRow).where(PollRow.election_id == election_id).order_by(PollRow.position)


def present(row: PollRow) -> dict[str, Any]:
    return {"id": row.id, **row.body}


def _is_put_off(election: Election, row: PollRow, copy: Poll) -> bool:
    if copy.published is None or "published" not in row.body:
        return copy.published is not None
    return election.instant(copy.published) > election.instant(validate(When, row.body["published"]))


def _note_change(db: Session, election: ElectionRow, put_off: Sequence[Poll]) -> None:
    hold_back(db, elections.definition(election), put_off, ForecastRow.election_id == election.id)
    elections.note_change(election)


def _body(poll: Poll) -> dict[str, Any]:
    return dump(poll, Poll, exclude_defaults=True)


def _fingerprint(poll: Poll) -> str:
    return hashlib.sha256(repr(identity(poll)).encode()).hexdigest()
