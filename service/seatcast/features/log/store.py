"""Writing an election's log. Writers hold the election's lock."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seatcast.features.log.rows import ChangeRow
from seatcast.platform.database import KEY_NAME

Kind = Literal["field", "district", "poll", "result", "table", "private table"]
States = Mapping[str, Any]
"""Pieces of one kind by their ids, as JSON. One that is left out or None does not exist."""
NONE: States = {}


class Piece(NamedTuple):
    """The least that can be changed and undone by itself, such as one poll or one place's result."""

    kind: Kind
    id: str
    before: Any
    after: str
    """A digest, which is enough to tell whether it has changed again."""
    doubt: dict[str, Any] | None
    """The doubt on it before."""
    edited: bool
    """False if only the doubt on it changed."""


def record(
    db: Session, election_id: str, action: str, summary: str, pieces: Sequence[Piece] = ()
) -> ChangeRow:
    last = db.scalar(select(func.max(ChangeRow.number)).filter_by(election_id=election_id))
    row = ChangeRow(
        election_id=election_id,
        number=(last or 0) + 1,
        key=db.info.get(KEY_NAME),
        action=action,
        summary=summary,
        undoable=bool(pieces),
        pieces=orjson.dumps(list(map(tuple, pieces))) if pieces else None,
    )
    db.add(row)
    return row


def pieces_of(row: ChangeRow) -> list[Piece]:
    return [Piece(*piece) for piece in orjson.loads(row.pieces or b"[]")]


def compare(
    kind: Kind, before: States, after: States, doubts_before: States = NONE, doubts_after: States = NONE
) -> list[Piece]:
    """The pieces that differ, or whose doubts do."""
    pieces = []
    for id in {**before, **after}:
        old, new, doubt = before.get(id), after.get(id), doubts_before.get(id)
        edited = old != new and digest(kind, old) != digest(kind, new)
        if edited or doubt != doubts_after.get(id):
            pieces.append(Piece(kind, id, old if edited else None, digest(kind, new), doubt, edited))
    return pieces


def digest(kind: Kind, state: Any) -> str:
    if kind == "result" and state:
        # Many feeds send every result again and again, each time with the time of sending.
        state = sorted(
            orjson.dumps(row | {"reported_at": 0}, option=orjson.OPT_SORT_KEYS).decode() for row in state
        )
    return hashlib.blake2b(orjson.dumps(state, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()
