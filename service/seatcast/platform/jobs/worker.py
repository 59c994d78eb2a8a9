"""A worker, from joining the queue to draining."""

import threading
from collections.abc import Callable
from typing import Self

from seatcast.platform.database import Storage, new_id
from seatcast.platform.jobs import queue
from seatcast.platform.jobs.attempt import Attempt
from seatcast.platform.jobs.child import Pool
from seatcast.platform.jobs.chores import repeat
from seatcast.platform.jobs.heartbeat import Heartbeat
from seatcast.platform.jobs.kinds import Chore, chores
from seatcast.platform.jobs.rescue import RESCUE_SECONDS, Rescue
from seatcast.platform.logs import event
from seatcast.platform.settings import Settings

# Reads come before quick jobs, and quick jobs before long ones.
NICENESS = {queue.QUICK: 3, queue.LONG: 12, queue.SHARDS: 12}


class Worker:
    def __init__(self, settings: Settings, storage: Storage) -> None:
        self.settings, self.storage, self.id = settings, storage, new_id()
        self.queue = queue.Queue(storage, wakes_here=True)
        self.pools = {name: Pool(settings.kernel_cache, niceness) for name, niceness in NICENESS.items()}
        self.heartbeat = Heartbeat(self.id, settings, storage)
        self.running: list[str] = []
        self.on_finish: Callable[[str], None] = lambda job_id: None
        self.draining, self.leaving = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        # Started first, a child loads JAX while this process loads the rest.
        with self.pools[queue.QUICK].child():
            declared = [
                *chores(),
                Chore("rescue jobs", Rescue(self.id, self.running), RESCUE_SECONDS),
                Chore("renew children", self._renew_children, 1),
            ]
        self.heartbeat.announce()
        slots = {queue.QUICK: self.settings.quick_jobs, queue.LONG: self.settings.long_jobs, queue.SHARDS: 1}
        queue.start_consuming(self.storage, self.id, slots, self._run)
        self.heartbeat.start()
        # A thread each, so that a long sweep holds up no refresh.
        for chore in declared:
            arguments = (chore, self.settings, self.storage, self.queue, self.draining)
            threading.Thread(target=repeat, args=arguments, name=chore.name, daemon=True).start()
        if not self.storage.is_sqlite:
            threading.Thread(target=self.queue.wake_on_notice, args=[self.draining], daemon=True).start()
        event("Worker started", worker=self.id)
        return self

    def __exit__(self, *_: object) -> None:
        """Take no more jobs, give the running ones time to end, and leave the rest to other workers."""
        event("Worker draining", worker=self.id)
        self.draining.set()
        self.heartbeat.takes_over = False
        queue.stop_consuming(self.settings.drain_seconds)
        self.leaving.set()
        for pool in self.pools.values():
            pool.close()
        self.heartbeat.leave()

    def _renew_children(self, *_: object) -> None:
        for pool in self.pools.values():
            pool.renew()

    def _run(self, job_id: str) -> None:
        self.running.append(job_id)
        try:
            Attempt(
                job_id, self.storage, self.queue, self.pools, self.settings.max_job_seconds, self.leaving
            ).run()
        finally:
            self.running.remove(job_id)
        self.on_finish(job_id)
