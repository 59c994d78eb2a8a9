"""Spreading NumPy work over the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from seatcast.engine.devices import cores
from seatcast.engine.stages import Progress, no_progress

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], progress: Progress = no_progress
) -> list[Result]:
    """The results in the tasks' order. If `progress` raises, the tasks not yet begun are dropped."""
    pool = ThreadPoolExecutor(cores())
    try:
        results = []
        for result in pool.map(work, tasks):
            results.append(result)
            progress(len(results) / len(tasks))
        return results
    finally:
        pool.shutdown(cancel_futures=True)
