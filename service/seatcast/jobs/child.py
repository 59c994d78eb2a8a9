"""The processes that compute. A job that kills one harms no other, and one that is cancelled can be killed.

A child lives from job to job, so that its compiled kernels stay warm.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seatcast.engine.errors import InvalidInput

if TYPE_CHECKING:
    from seatcast.engine.stages import Progress
    from seatcast.jobs.kinds import Outcome, Task

CHECK_SECONDS = 0.25
# How long a job has to notice that it should stop, before its process is killed.
GRACE_SECONDS = 1.0


class Stopped(Exception):
    """The job was told to stop."""


class Died(Exception):
    """The process ended while it held a job."""


class Crashed(Exception):
    """The job raised an error that is no fault of its input. The arguments are its type and its trace."""


class Child:
    def __init__(self, kernel_cache: Path, niceness: int) -> None:
        # Not fork: the parent has threads.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.progress, self.stop = context.RawValue("d", 0), context.RawValue("b", 0)
        arguments = (theirs, self.progress, self.stop, kernel_cache, niceness)
        self.process = context.Process(target=_serve, args=arguments, name="seatcast-compute")
        self.process.start()
        theirs.close()

    def run(
        self, compute: Callable[[Task, Progress], Outcome], task: Task, carry_on: Callable[[float], bool]
    ) -> Outcome:
        """`carry_on` is told the progress now and then, and stops the job by answering False."""
        self.progress.value = self.stop.value = 0
        try:
            self.pipe.send((compute, task))
            while not self.pipe.poll(CHECK_SECONDS):
                if not carry_on(self.progress.value):
                    self._interrupt()
                    raise Stopped
            answer = self.pipe.recv()
        except (EOFError, OSError):
            self.kill()
            raise Died(self.process.exitcode) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def _interrupt(self) -> None:
        self.stop.value = 1
        with suppress(EOFError, OSError):
            if self.pipe.poll(GRACE_SECONDS):
                self.pipe.recv()
                return
        self.kill()


def _serve(pipe: Connection, done: Any, stop: Any, kernel_cache: Path, niceness: int) -> None:
    # A signal to the whole process group is for the parent, which drains its jobs first.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.nice(niceness)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Several children share a GPU, so none may claim its memory beforehand.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    from seatcast.engine.devices import cache_kernels_in, find_hardware

    import_module("seatcast.forecasts.compute")
    cache_kernels_in(kernel_cache)
    find_hardware()

    def progress(share: float) -> None:
        done.value = max(done.value, min(share, 0.99))
        if stop.value:
            raise Stopped

    with suppress(EOFError, OSError):
        while True:
            compute, task = pipe.recv()
            pipe.send(_attempt(compute, task, progress))


def _attempt(
    compute: Callable[[Task, Progress], Outcome], task: Task, progress: Progress
) -> Outcome | Exception:
    try:
        return compute(task, progress)
    except (InvalidInput, Stopped) as error:
        return error
    except Exception as error:
        # A library's message may quote a table, and so a respondent's answers.
        cause = type(error).__name__ if task.parquet else repr(error)
        return Crashed(cause, "".join(traceback.format_tb(error.__traceback__)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Pool:
    """Children for one queue. The one used last is used next, as it is the warmest."""

    def __init__(self, kernel_cache: Path, niceness: int) -> None:
        self.start_child = partial(Child, kernel_cache, niceness)
        self.idle: list[Child] = []
        self.all: set[Child] = set()
        self.lock = threading.Lock()

    @contextmanager
    def child(self) -> Iterator[Child]:
        with self.lock:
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
            for child in self.all:
                child.kill()
