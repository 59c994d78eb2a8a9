"""What a compute process does between jobs, to be ready for later ones."""

import threading
from collections.abc import Callable
from contextlib import suppress

from seatcast.engine.errors import InvalidInput
from seatcast.platform.settings import Settings

IDLE_SECONDS = 1.0


class SpareTime:
    def __init__(self) -> None:
        self.wanted = Settings().warm_kernels
        self.work: Callable[[], None] | None = None
        self.thread = threading.Thread()

    def offer(self, work: Callable[[], None]) -> None:
        self.work = work if self.wanted else None

    def use_unless(self, job_comes_within: Callable[[float], bool]) -> None:
        """In a thread, as a compiler cannot be interrupted and the next job must not wait for it."""
        if self.work and not (job_comes_within(IDLE_SECONDS) or self.thread.is_alive()):
            self.thread = threading.Thread(target=_try, args=[self.work], daemon=True)
            self.thread.start()
            self.work = None


def _try(work: Callable[[], None]) -> None:
    with suppress(InvalidInput):
        work()
