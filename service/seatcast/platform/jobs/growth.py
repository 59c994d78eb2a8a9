"""How much a compute process has gained. JAX keeps what it traces and compiles for every shape that it meets."""

import ctypes
from pathlib import Path

import psutil

MOST_GAINED_BYTES = 2**29
# Below this, freed memory is kept for the next job, which would take longer to get it anew.
TRIMMED_ABOVE_BYTES = 600 * 2**20
# A quarter of what Linux allows by default. At that limit the compiler kills the process.
MOST_MAPS = 2**14
MAPS = Path("/proc/self/maps")


class Growth:
    def __init__(self) -> None:
        self.process = psutil.Process()
        self.after_first_job = 0

    def is_too_much(self) -> bool:
        """To be asked after each job. Gains count from the first, so that large jobs do not each end a process."""
        if self.process.memory_info().rss > TRIMMED_ABOVE_BYTES and hasattr(
            libc := ctypes.CDLL(None), "malloc_trim"
        ):
            libc.malloc_trim(0)
        resident = self.process.memory_info().rss
        self.after_first_job = self.after_first_job or resident
        maps = MAPS.read_bytes().count(b"\n") if MAPS.exists() else 0
        return resident - self.after_first_job > MOST_GAINED_BYTES or maps > MOST_MAPS
