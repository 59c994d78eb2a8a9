"""`Idempotency-Key`: a repeated POST gets the first one's outcome."""

import hashlib
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header, Request
from sqlalchemy.orm import Session

from seatcast.engine.errors import InvalidInput
from seatcast.platform.database import insert_new, new_id, now
from seatcast.platform.web.rows import IdempotencyRow


@dataclass(frozen=True)
class Repeatable:
    request: Request
    idempotency_key: Annotated[
        str | None, Header(max_length=255, description="Makes the request safe to repeat for 24 hours.")
    ] = None

    def claim(self, db: Session) -> tuple[str, bool]:
        """An id that is the same each time the request is sent, and whether it was sent before.

        The claim is part of the request's transaction, so a refused request leaves its key free.
        """
        id = new_id()
        if not self.idempotency_key:
            return id, False
        key = _digest(f"{self.request.state.caller.id} {self.idempotency_key}".encode())
        content = _digest(
            f"{self.request.url.path}?{self.request.url.query} ".encode() + self.request.state.body
        )
        insert_new(db, IdempotencyRow, key=key, content=content, id=id, created_at=now())
        first = db.get_one(IdempotencyRow, key)
        if first.content != content:
            raise InvalidInput("Idempotency-Key", "This key was used for another request. Use a new key.")
        return first.id, first.id != id


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


Once = Annotated[Repeatable, Depends()]
