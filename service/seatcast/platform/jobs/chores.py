"""Runs the chores that features declare."""

import threading
from contextlib import suppress

from seatcast.platform.database import UNAVAILABLE, Storage
from seatcast.platform.jobs.kinds import Chore
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.logs import log
from seatcast.platform.settings import Settings

LATEST_START_SECONDS = 60
PAUSE_AFTER_FAULT_SECONDS = 10


def repeat(
    chore: Chore, settings: Settings, storage: Storage, queue: Queue, stopped: threading.Event
) -> None:
    pause = min(chore.every_seconds, LATEST_START_SECONDS)
    while not stopped.wait(pause):
        pause = chore.every_seconds
        try:
            with suppress(*UNAVAILABLE):
                chore.run(storage, queue, settings)
        except Exception:
            log.exception("A chore failed", extra={"fields": {"chore": chore.name}})
            pause = max(pause, PAUSE_AFTER_FAULT_SECONDS)
