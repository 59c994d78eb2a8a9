"""Ending doubts by an editor's word, or by the clock."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.errors import listed
from seatcast.features.doubts import places, store
from seatcast.features.doubts.polls import review
from seatcast.features.doubts.rows import DoubtRow
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.log import store as log
from seatcast.features.polls import store as polls
from seatcast.platform.database import Storage, now
from seatcast.platform.problems import Refusal

Verdict = Literal["confirm", "reject", "release"]
_SAID = {"confirm": "Confirmed", "reject": "Rejected", "release": "Released"}


def settle(db: Session, election: ElectionRow, rows: Sequence[DoubtRow], verdict: Verdict) -> None:
    """Rejected evidence stays stored, so that a feed that sends it again gets no second hearing."""
    pieces = []
    for kind in sorted({row.kind for row in rows}):
        own = {subject: row for subject, row in store.of(db, election, kind).items() if row in rows}
        before = store.states(own)
        for row in own.values():
            if verdict == "reject":
                row.status, row.due_at = "rejected", None
            else:
                db.delete(row)
        evidence = places.stored(db, election) if kind == "result" else polls.stored_states(db, election)
        pieces += log.compare(
            kind, evidence, evidence, before, store.states(own) if verdict == "reject" else {}
        )
    if pieces:
        summary = f"{_SAID[verdict]} {listed(row.details['label'] for row in rows)}."
        log.record(db, election.id, f"doubts.{verdict}", summary, pieces)
        elections.note_change(election)


def settle_due(storage: Storage) -> None:
    with storage.transaction() as db:
        ids = db.scalars(select(DoubtRow.election_id).where(DoubtRow.due_at <= now()).distinct()).all()
    for id in ids:
        # The election may be deleted meanwhile.
        with suppress(Refusal), storage.transaction() as db:
            election = elections.lock(db, id)
            due = db.scalars(store.query(id).where(DoubtRow.due_at <= now())).all()
            settle(db, election, [row for row in due if row.kind == "result"], "release")
            if any(row.kind == "poll" for row in due):
                review(db, election, "release", {})
