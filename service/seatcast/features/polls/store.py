"""Reading and writing an election's polls."""

import datetime
import hashlib
from collections.abc import Iterable, Mapping, Sequence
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
from seatcast.features.doubts.rows import DoubtRow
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
    doubts: tuple[dict[str, Any], ...] = ()
    """Given by the service too: why forecasts do not use the poll."""


@dataclass(frozen=True)
class Added:
    rows: list[PollRow]
    """One for each distinct poll that was given, whether new or stored before."""
    created: int
    before: dict[str, Any]
    """By id: the `states` of those that changed, and None for each new one."""


def add(db: Session, election: ElectionRow, polls: Sequence[Poll]) -> Added:
    """Store those polls that are new. They must be `in_terms_of` the election, which must be locked."""
    stored = {row.fingerprint: row for row in db.scalars(query(election.id))}
    count, position = len(stored), max((row.position for row in stored.values()), default=0)
    given: dict[str, PollRow] = {}
    put_off, before = [], dict[str, Any]()
    for poll in polls:
        key = _fingerprint(poll)
        if key not in stored:
            position += 1
            stored[key] = PollRow(
                id=new_id(), election_id=election.id, position=position, fingerprint=key, body=_body(poll)
            )
            db.add(stored[key])
            before[stored[key].id] = None
        elif _is_put_off(elections.definition(election), stored[key], poll):
            # A copy may bring or extend an embargo. Only a correction shortens one, as a copy may be stale.
            before.setdefault(stored[key].id, states([stored[key]])[stored[key].id])
            stored[key].body = _body(poll)
            put_off.append(poll)
        given[key] = stored[key]
    _check_count(len(stored))
    if len(stored) > count or put_off:
        _note_change(db, election, put_off)
    return Added(list(given.values()), len(stored) - count, before)


def correct(db: Session, election: ElectionRow, row: PollRow, poll: Poll) -> None:
    poll = in_terms_of(elections.definition(election), poll)
    twin = db.scalar(
        query(election.id).where(PollRow.fingerprint == _fingerprint(poll), PollRow.id != row.id)
    )
    if twin:
        raise Refusal(409, f"That would repeat poll {twin.id}. Delete this one instead.")
    versions = _versions(row, poll)
    row.fingerprint, row.body = _fingerprint(poll), _body(poll)
    _note_change(db, election, versions)


def find(db: Session, election_id: str, id: str) -> PollRow:
    if (row := db.scalar(query(election_id).where(PollRow.id == id))) is None:
        raise not_found("poll", id)
    return row


def load(db: Session, election_id: str) -> tuple[Poll, ...]:
    """Those that are not in doubt."""
    doubted = select(DoubtRow.subject).filter_by(election_id=election_id, kind="poll")
    return _polls(db, query(election_id).where(PollRow.id.not_in(doubted)))


def held(db: Session, election_id: str) -> tuple[Poll, ...]:
    doubted = select(DoubtRow.subject).filter_by(election_id=election_id, kind="poll", status="held")
    return _polls(db, query(election_id).where(PollRow.id.in_(doubted)))


def states(rows: Iterable[Any]) -> dict[str, Any]:
    """For the log."""
    return {row.id: {"position": row.position, "identity": row.fingerprint, "body": row.body} for row in rows}


def stored_states(db: Session, election: ElectionRow) -> dict[str, Any]:
    columns = (PollRow.id, PollRow.position, PollRow.fingerprint, PollRow.body)
    return states(db.execute(query(election.id).with_only_columns(*columns)))


def restore(db: Session, election: ElectionRow, given: Mapping[str, Any]) -> None:
    """Put polls back into their `states`. None deletes one."""
    stored = {row.id: row for row in db.scalars(query(election.id))}
    others = {row.fingerprint: id for id, row in stored.items() if id not in given}
    back = {id: state for id, state in given.items() if state}
    if twin := next(filter(None, (others.get(state["identity"]) for state in back.values())), None):
        raise Refusal(409, f"That would repeat poll {twin}, which was stored since. Delete that one first.")
    _check_count(len(others) + len(back))
    versions = []
    for id, state in given.items():
        if state is None:
            db.delete(stored[id])
            continue
        poll = validate(Poll, state["body"])
        # The election may have lost a party or an area since.
        in_terms_of(elections.definition(election), poll)
        row = stored.get(id) or PollRow(id=id, election_id=election.id, body=state["body"])
        versions += _versions(row, poll)
        row.position, row.fingerprint, row.body = state["position"], state["identity"], state["body"]
        db.add(row)
    _note_change(db, election, versions)


def under_embargo(db: Session, election: ElectionRow) -> dict[str, Poll]:
    """By id."""
    # Any zone is within two days of any other.
    recent = PollRow.body["published"].as_string() >= str(now().date() - datetime.timedelta(2))
    found = {row.id: validate(Poll, row.body) for row in db.scalars(query(election.id).where(recent))}
    return {id: poll for id, poll in found.items() if embargo_ends(elections.definition(election), [poll])}


def query(election_id: str) -> Select[Any]:
    return select(PollRow).where(PollRow.election_id == election_id).order_by(PollRow.position)


def present(row: PollRow) -> dict[str, Any]:
    return {"id": row.id, **row.body}


def _polls(db: Session, rows: Select[Any]) -> tuple[Poll, ...]:
    return validate(tuple[Poll, ...], db.scalars(rows.with_only_columns(PollRow.body)).all())


def _check_count(count: int) -> None:
    if count > MAX_POLLS:
        raise InvalidInput("polls", f"An election holds at most {MAX_POLLS:,} polls. Delete old ones first.")


def _versions(row: PollRow, poll: Poll) -> list[Poll]:
    """The forecasts made so far hold the poll as it was, unless that is too unlike it to take its embargo."""
    with suppress(InvalidInput):
        return [poll, replace(validate(Poll, row.body), published=poll.published)]
    return [poll]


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
