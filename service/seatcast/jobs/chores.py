"""What a worker does unasked. Any number of workers may do it at once."""

import datetime
import threading
import time
from contextlib import suppress

from sqlalchemy import delete

from seatcast.database import UNAVAILABLE, Storage, now
from seatcast.jobs.queue import Queue
from seatcast.logs import log
from seatcast.publishing.refresh import refresh_stale
from seatcast.settings import Settings
from seatcast.web.rows import IdempotencyRow

ROUND_SECONDS = 0.5
SWEEP_SECONDS = 3600
IDEMPOTENCY_LIFE = datetime.timedelta(hours=24)


def do_chores(settings: Settings, storage: Storage, queue: Queue, stopped: threading.Event) -> None:
    sweep_at = time.monotonic() + 60
    while not stopped.wait(ROUND_SECONDS):
        try:
            with suppress(*UNAVAILABLE):
                refresh_stale(storage, queue, settings.max_queued_jobs)
                if time.monotonic() > sweep_at:
                    sweep_at += SWEEP_SECONDS
                    with storage.transaction() as db:
                        db.execute(
                            delete(IdempotencyRow).where(IdempotencyRow.created_at < now() - IDEMPOTENCY_LIFE)
                        )
        except Exception:
            log.exception("A chore failed")
            stopped.wait(10)
