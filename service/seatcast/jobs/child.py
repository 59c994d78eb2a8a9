"""The processes that compute. A job that kills one harms no other, and one that is cancelled can be killed.

A child lives from job to job, so that its compiled kernels stay warm.
"""

import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from seatcast.jobs.child_main import Stopped, serve

CHECK_SECONDS = 0.25
# How long a job has to notice that it should stop, before its process is killed.
GRACE_SECONDS = 1.0


class Died(Exception):
    """The process ended while it held a job."""


class Supervisor(Protocol):
    def carry_on(self, progress: float) -> bool:
        """Told the progress now and then. False stops the job."""

    def farm_out(self, parcels: Sequence[bytes]) -> Iterator[float | list[bytes]]:
        """The share that is done, now and then, and at last the results."""


class Child:
    def __init__(self, kernel_cache: Path, niceness: int) -> None:
        # Not fork: the parent has threads.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.progress, self.stop = context.RawValue("d", 0), context.RawValue("b", 0)
        arguments = (theirs, self.progress, self.stop, kernel_cache, niceness)
        self.process = context.Process(target=serve, args=arguments, name="seatcast-compute")
        self.process.start()
        theirs.close()

    def run(self, compute: Callable[..., Any], task: Any, workers: int, supervisor: Supervisor) -> Any:
        self.progress.value = self.stop.value = 0
        try:
            self.pipe.send((compute, task, workers))
            while isinstance(answer := self._answer(supervisor), list):
                self._farm_out(answer, supervisor)
        except (EOFError, OSError):
            self.kill()
            raise Died(self.process.exitcode) from None
        except Stopped:
            raise
        except BaseException:
            # It is still at work, and the next job would be given this one's answer.
            self.kill()
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def _answer(self, supervisor: Supervisor) -> Any:
        while not self.pipe.poll(CHECK_SECONDS):
            if not supervisor.carry_on(self.progress.value):
                self._interrupt()
                raise Stopped
        return self.pipe.recv()

    def _farm_out(self, parcels: list[bytes], supervisor: Supervisor) -> None:
        try:
            for news in supervisor.farm_out(parcels):
                if not supervisor.carry_on(self.progress.value):
                    raise Stopped
                self.pipe.send(news)
        except BaseException:
            # It waits for results that will not come.
            self.kill()
            raise

    def _interrupt(self) -> None:
        self.stop.value = 1
        with suppress(EOFError, OSError):
            if self.pipe.poll(GRACE_SECONDS) and not isinstance(self.pipe.recv(), list):
                return
        self.kill()


class Pool:
    """Children of one priority. The one used last is used next, as it is the warmest."""

    def __init__(self, kernel_cache: Path, niceness: int) -> None:
        self.start_child = partial(Child, kernel_cache, niceness)
        self.idle: list[Child] = []
        self.all: set[Child] = set()
        self.closed = False
        self.lock = threading.Lock()

    @contextmanager
    def child(self) -> Iterator[Child]:
        with self.lock:
            if self.closed:
                raise Died(None)
            self.all = {child for child in self.all if child.process.is_alive()}
            self.idle = [child for child in self.idle if child in self.all]
            child = self.idle.pop() if self.idle else self.start_child()
            self.all.add(child)
        try:
            yield child
        finally:
            with self.lock:
                self.idle.append(child)

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for child in self.all:
                child.kill()
