"""Making, finding and revoking keys. Only their digests are stored."""

import hashlib
import secrets
from typing import NamedTuple

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from seatcast.platform.database import now
from seatcast.platform.keys.rows import KeyRow
from seatcast.platform.problems import not_found

SCOPES = ("read", "write", "admin")
"""Each includes those before it."""


class Grant(NamedTuple):
    id: str
    scope: str | None
    """None once the key is revoked."""
    name: str


def digest(secret: str) -> str:
    # A key holds 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def create(db: Session, name: str, scope: str) -> tuple[KeyRow, str]:
    id = secrets.token_hex(4)
    secret = f"seatcast_{id}_{secrets.token_urlsafe(32)}"
    db.add(row := KeyRow(id=id, name=name, scope=scope, digest=digest(secret)))
    return row, secret


def revoke(db: Session, id_or_name: str) -> list[KeyRow]:
    rows = db.scalars(select(KeyRow).where(or_(KeyRow.id == id_or_name, KeyRow.name == id_or_name))).all()
    if not rows:
        raise not_found("key", id_or_name, "See `seatcast keys list`.")
    for row in rows:
        row.revoked_at = row.revoked_at or now()
    return list(rows)


def grants(db: Session) -> dict[str, Grant]:
    """Every key ever made, by digest."""
    return {
        row.digest: Grant(row.id, None if row.revoked_at else row.scope, row.name)
        for row in db.scalars(select(KeyRow))
    }
