import datetime

from sqlalchemy import delete

from seatcast.platform.database import Storage, now
from seatcast.platform.jobs.kinds import Chore
from seatcast.platform.web.rows import IdempotencyRow

IDEMPOTENCY_LIFE = datetime.timedelta(hours=24)


def _forget_idempotency_keys(storage: Storage, *_: object) -> None:
    with storage.transaction() as db:
        db.execute(delete(IdempotencyRow).where(IdempotencyRow.created_at < now() - IDEMPOTENCY_LIFE))


FORGET_IDEMPOTENCY_KEYS = Chore("forget idempotency keys", _forget_idempotency_keys, 3600)
