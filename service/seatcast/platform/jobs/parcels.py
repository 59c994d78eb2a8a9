"""A shard's work and its result, as bytes for the database."""

import base64
import io
import pickle
from typing import Any

from seatcast.engine.arrays.crew import Progress
from seatcast.platform.jobs.kinds import Outcome, Task

_DATA = {
    ("builtins", "range"),
    ("builtins", "slice"),
    ("datetime", "date"),
    ("functools", "partial"),
    ("jax._src.array", "_reconstruct_array"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _EngineOnly(pickle.Unpickler):
    """Builds the engine's own objects and plain data, so that a parcel cannot name other code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _DATA:
            return super().find_class(module, name)
        if module.startswith("seatcast.engine.") and "." not in name:
            found = super().find_class(module, name)
            if getattr(found, "__module__", None) == module:
                return found
        raise pickle.UnpicklingError(f"A shard may not hold {module}.{name}.")


def wrap(value: Any) -> bytes:
    return pickle.dumps(value, protocol=5)


def unwrap(parcel: bytes) -> Any:
    return _EngineOnly(io.BytesIO(parcel)).load()


def compute_shard(task: Task, progress: Progress) -> Outcome:
    work = unwrap(base64.b64decode(task.request))
    return Outcome(b"null", wrap(work(progress=progress)))
