"""What runs inside a child process."""

import ctypes
import gc
import os
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from seatcast.engine.arrays.crew import ALONE, Progress
from seatcast.engine.errors import InvalidInput
from seatcast.platform import features
from seatcast.platform.jobs import parcels
from seatcast.platform.jobs.growth import Growth
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.jobs.spare_time import SpareTime
from seatcast.platform.subprocesses import become_child


class Stopped(Exception):
    """The job was told to stop."""


class Crashed(Exception):
    """The job raised an error that is no fault of its input. The arguments are its cause and its trace."""


@dataclass(frozen=True)
class QueueCrew:
    """Has the parent process put the parts on the queue."""

    pipe: Connection
    size: int

    def run(self, parts: Sequence[Callable[..., Any]], progress: Progress) -> list[Any]:
        if self.size == 1 or len(parts) < 2:
            return ALONE.run(parts, progress)
        self.pipe.send([parcels.wrap(part) for part in parts])
        while not isinstance(news := self.pipe.recv(), list):
            progress(news)
        return [parcels.unwrap(parcel) for parcel in news]


class Gauges(ctypes.Structure):
    """In memory that a child shares with its parent."""

    _fields_ = (
        ("progress", ctypes.c_double),
        ("stop", ctypes.c_bool),
        ("warm", ctypes.c_bool),
        ("overgrown", ctypes.c_bool),
    )


def serve(pipe: Connection, gauges: Gauges, kernel_cache: Path, niceness: int) -> None:
    become_child(niceness)
    _warm_up(kernel_cache)
    gauges.warm = True

    def progress(share: float) -> None:
        gauges.progress = max(gauges.progress, min(share, 0.99))
        if gauges.stop:
            raise Stopped

    growth, spare = Growth(), SpareTime()
    with suppress(EOFError, OSError):
        while True:
            compute, task, workers = pipe.recv()
            task = replace(task, crew=QueueCrew(pipe, workers), when_idle=spare.offer)
            pipe.send(_attempt(compute, task, progress))
            gauges.overgrown = growth.is_too_much()
            spare.use_unless(pipe.poll)


def _warm_up(kernel_cache: Path) -> None:
    # Several children share a GPU, so none may claim its memory beforehand.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    from seatcast.engine.arrays.devices import find_hardware
    from seatcast.platform.kernel_cache import cache_kernels_in

    list(features.modules("preload"))
    cache_kernels_in(kernel_cache)
    find_hardware()
    # Or each full collection would walk through all of JAX.
    gc.freeze()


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
