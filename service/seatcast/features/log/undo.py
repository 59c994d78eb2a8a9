"""Putting back what a change touched, provided that nothing has touched it since."""

from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from seatcast.engine.errors import InvalidInput
from seatcast.features.doubts import places
from seatcast.features.doubts import store as doubts
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.log import store
from seatcast.features.log.rows import ChangeRow
from seatcast.features.log.store import Kind, Piece, States
from seatcast.features.polls import store as polls
from seatcast.features.tables import store as tables
from seatcast.platform.problems import Refusal


def undo(db: Session, election: ElectionRow, change: ChangeRow) -> ChangeRow:
    if change.undone_by:
        raise Refusal(409, f"Change {change.undone_by} has undone this already. Undo that one to redo it.")
    if not (pieces := _under_current_ids(election, store.pieces_of(change))):
        raise Refusal(409, f"This change ({change.action}) cannot be undone. Send what should stand instead.")
    current = {kind: _states(db, election, kind) for kind in {piece.kind for piece in pieces}}
    stale = [one for one in pieces if store.digest(one.kind, current[one.kind].get(one.id)) != one.after]
    # A doubt that an upload cleared by the way need not come back.
    in_the_way = [one for one in stale if one.edited] if any(one.edited for one in pieces) else stale
    if in_the_way:
        raise _blocked(db, election, change, in_the_way[0])
    passed, undone, restored = {(one.kind, one.id) for one in stale}, [], {}
    for kind, group in groupby(
        (one for one in pieces if (one.kind, one.id) not in passed), lambda one: one.kind
    ):
        own = list(group)
        restored[kind] = {**current[kind], **{one.id: one.before for one in own if one.edited}}
        was = doubts.states(doubts.of(db, election, kind))
        doubts.restore(db, election, kind, doubted := {one.id: one.doubt for one in own})
        undone += store.compare(kind, current[kind], restored[kind], was, was | doubted)
    if not undone:
        raise Refusal(409, "All is as it was before this change, so there is nothing to undo.")
    try:
        _restore(db, election, restored, {(one.kind, one.id) for one in undone if one.edited})
    except InvalidInput as error:
        raise Refusal(409, f"With this change undone, later ones would not fit. {error}") from None
    elections.note_change(election)
    entry = store.record(db, election.id, "undo", f"Undid change {change.number}: {change.summary}", undone)
    change.undone_by = entry.number
    for earlier in db.scalars(select(ChangeRow).filter_by(election_id=election.id, undone_by=change.number)):
        earlier.undone_by = None
    return entry


def _states(db: Session, election: ElectionRow, kind: Kind) -> States:
    if kind == "poll":
        return polls.stored_states(db, election)
    if kind == "result":
        return places.stored(db, election)
    if kind in ("table", "private table"):
        return tables.states(db, election)
    return elections.states(election.definition)[kind]


def _restore(
    db: Session, election: ElectionRow, restored: dict[Kind, dict], edited: set[tuple[Kind, str]]
) -> None:
    for kind, states in restored.items():
        own = {id: states[id] for of, id in edited if of == kind}
        if kind == "poll":
            polls.restore(db, election, own)
        elif kind == "result" and own:
            places.save(db, election, states)
        elif kind in ("table", "private table"):
            for name, version in own.items():
                tables.restore(db, election, name, version, private=kind == "private table")
    if restored.keys() & {"field", "district"}:
        elections.restore(election, {**elections.states(election.definition), **restored})


def _under_current_ids(election: ElectionRow, pieces: Sequence[Piece]) -> list[Piece]:
    declared = elections.definition(election)
    return [
        one._replace(id=places.renamed(declared, one.id)) if one.kind == "result" else one for one in pieces
    ]


def _blocked(db: Session, election: ElectionRow, change: ChangeRow, piece: Piece) -> Refusal:
    name = f"The {piece.kind} {places.label(piece.id)!r}"
    later = select(ChangeRow).filter_by(election_id=election.id, undone_by=None)
    later = later.where(ChangeRow.number > change.number).order_by(ChangeRow.number.desc())
    for row in db.scalars(later.options(undefer(ChangeRow.pieces))):
        touched = _under_current_ids(election, store.pieces_of(row))
        undoes_later = row.action == "undo" and _undid(db, row) > change.number
        if not undoes_later and any(one.edited and one[:2] == piece[:2] for one in touched):
            by = f" by {row.key}" if row.key else ""
            return Refusal(409, f"{name} was changed again{by}, in change {row.number}. Undo that one first.")
    return Refusal(409, f"{name} has since been changed or deleted for good. Send what should stand instead.")


def _undid(db: Session, row: ChangeRow) -> int:
    undone = select(ChangeRow.number).filter_by(election_id=row.election_id, undone_by=row.number)
    return db.scalar(undone) or 0
