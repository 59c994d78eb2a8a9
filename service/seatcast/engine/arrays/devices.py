"""The hardware that the kernels run on, and spreading work over its cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import jax
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from seatcast.engine.arrays.crew import Progress, no_progress

# Values that a GPU works on at once; blocks of the size that suits a CPU would leave it idle.
ACCELERATOR_VALUES = 2**24
Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Hardware:
    streams: tuple[Any, ...]
    """A device for each thread. XLA does not spread small blocks over a CPU's cores by itself."""
    values_at_once: int = 0

    @property
    def name(self) -> str:
        return str(self.streams[0].device_kind)

    def lanes(self, block_values: Callable[[], int], blocks: int) -> int:
        """How many blocks one stream runs side by side. A power of two, so that few kernels are compiled."""
        if not self.values_at_once:
            return 1
        room, needed = max(self.values_at_once // block_values(), 1), -(-blocks // len(self.streams))
        return min(2 ** (room.bit_length() - 1), 2 ** (needed - 1).bit_length())


@cache
def find_hardware() -> Hardware:
    devices = tuple(jax.local_devices())
    if devices[0].platform != "cpu":
        return Hardware(devices, ACCELERATOR_VALUES)
    return Hardware(devices if len(devices) > 1 else devices * cores())


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def compiler_options(device: Any) -> dict[str, Any]:
    if device.platform != "cpu":
        # Or it times several ways to multiply matrices, and the last bits depend on which was quickest.
        return {"xla_gpu_deterministic_ops": True} if device.platform == "gpu" else {}
    passes = (
        # Each core has a stream of its own already, and splitting a sum among threads would change its last bits.
        "cpu-parallel-task-assigner",
        # This one would remove optimization barriers before fusion, which is what they are there to limit.
        "cse_barrier_expander",
        # This one compiles a tiny loop as a single kernel, in which a barrier cannot stand.
        "small-while-loop-hoisting",
        # Each trifle that this one lifts out of a loop would be another kernel to compile.
        "while-loop-invariant-code-motion",
    )
    return {"xla_cpu_prefer_vector_width": 512, "xla_disable_hlo_passes": ",".join(passes)}


@cache
def compiled(kernel: Callable[..., Any]) -> Callable[..., Any]:
    return jax.jit(kernel, compiler_options=compiler_options(find_hardware().streams[0]))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it stays until the last thread that asked for it is done."""
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            if first := _blas_limits.pop():
                first.restore_original_limits()


_thread_pools, _blas_lock, _blas_limits = cache(ThreadpoolController), threading.Lock(), list[Any]()
