"""The processes that compute. A job that kills one harms no other, and one that is cancelled can be killed.

A child lives from job to job, so that its compiled kernels stay warm, until it has grown too large.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from seatcast.platform.jobs.child_main import Gauges, Stopped, serve
from seatcast.platform.logs import event

CHECK_SECONDS = 0.25
# How long a job has to notice that it should stop, before its process is killed.
GRACE_SECONDS = 1.0
# glibc reads these as a process starts. Without them each call of a large kernel has its memory mapped anew.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**26), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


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
        self.gauges = context.RawValue(Gauges)
        self.successor: Child | None = None
        arguments = (theirs, self.gauges, kernel_cache, niceness)
        self.process = context.Process(target=serve, args=arguments, name="seatcast-compute")
        os.environ.update(KEEP_FREED_MEMORY | os.environ)
        self.process.start()
        theirs.close()

    def run(self, compute: Callable[..., Any], task: Any, workers: int, supervisor: Supervisor) -> Any:
        self.gauges.progress, self.gauges.stop = 0, False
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
            if not supervisor.carry_on(self.gauges.progress):
                self._interrupt()
                raise Stopped
        return self.pipe.recv()

    def _farm_out(self, parcels: list[bytes], supervisor: Supervisor) -> None:
        try:
            for news in supervisor.farm_out(parcels):
                if not supervisor.carry_on(self.gauges.progress):
                    raise Stopped
                self.pipe.send(news)
        except BaseException:
            # It waits for results that will not come.
            self.kill()
            raise

    def _interrupt(self) -> None:
        self.gauges.stop = True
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
            self._renew()
            child = self.idle.pop() if self.idle else self._start()
        try:
            yield child
        finally:
            with self.lock:
                self.idle.append(child)

    def renew(self) -> None:
        """Replace idle children that have grown too large. Each takes jobs until its successor has loaded JAX."""
        with self.lock:
            if not self.closed:
                self._renew()

    def _renew(self) -> None:
        for at, child in enumerate(self.idle):
            if child.gauges.overgrown and child.successor not in self.all:
                child.successor = self._start()
            if child.successor and (child.successor.gauges.warm or not child.process.is_alive()):
                event("A compute process has grown, and is replaced", process=child.process.pid)
                child.kill()
                self.idle[at] = child.successor
        self.all = {child for child in self.all if child.process.is_alive()}
        self.idle = [child for child in self.idle if child in self.all]

    def _start(self) -> Child:
        self.all.add(child := self.start_child())
        return child

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for child in self.all:
                child.kill()
