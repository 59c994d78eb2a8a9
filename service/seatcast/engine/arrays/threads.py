"""Spreading work over threads: by default, one for each core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.devices import cores

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    progress: Progress = no_progress,
    threads: int | None = None,
) -> list[Result]:
    """The results in the tasks' order. If `progress` raises, the tasks not yet begun are dropped."""
    pool = ThreadPoolExecutor(threads or cores())
    try:
        results = []
        for result in pool.map(work, tasks):
            results.append(result)
            progress(len(results) / len(tasks))
        return results
    finally:
        pool.shutdown(cancel_futures=True)
