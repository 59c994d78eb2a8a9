"""Compiled kernels on disk, so that a restart does not compile them again.

JAX's own store writes in place and never overwrites, so a file that was cut short stays so for good. Its limit
on size stops all writing once it meets a file that was stored without one. This store takes its place.
"""

import os
import uuid
from contextlib import suppress
from pathlib import Path

import jax
from jax._src import compilation_cache

MOST_BYTES = 2**28
SUFFIX = "-cache"


def cache_kernels_in(folder: Path) -> None:
    """JAX's own settings may name another folder or size. A folder that they name may be shared, so has no limit."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(folder))
        if "JAX_COMPILATION_CACHE_MAX_SIZE" not in os.environ:
            jax.config.update("jax_compilation_cache_max_size", MOST_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
    if "://" not in jax.config.values["jax_compilation_cache_dir"]:
        most_bytes = jax.config.values["jax_compilation_cache_max_size"]
        vars(compilation_cache).update(
            get_file_cache=lambda path: (KernelFiles(Path(path), most_bytes), path),
            # That leaves zlib, whose checksum keeps damaged machine code from being run.
            zstd=None,
            zstandard=None,
        )


class KernelFiles:
    """Any number of processes may share the folder. A `most_bytes` of -1 means no limit."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._path, self.most_bytes = folder, most_bytes

    def get(self, key: str) -> bytes | None:
        file = self._path / f"{key}{SUFFIX}"
        with suppress(OSError):
            os.utime(file)
        try:
            return file.read_bytes()
        except FileNotFoundError:
            return None

    def put(self, key: str, value: bytes) -> None:
        """JAX calls this when it has had to compile, and so also when it could not load what `get` gave it."""
        self._path.mkdir(parents=True, exist_ok=True)
        if self.most_bytes >= 0:
            self._shrink_to(self.most_bytes - len(value))
        # With the suffix, the draft of a process that was killed is dropped in its turn.
        draft = self._path / f"{uuid.uuid4().hex}{SUFFIX}"
        try:
            draft.write_bytes(value)
            draft.replace(self._path / f"{key}{SUFFIX}")
        finally:
            draft.unlink(missing_ok=True)

    def _shrink_to(self, room: int) -> None:
        """Keep the files that were used last."""
        files = {}
        for file in self._path.glob(f"*{SUFFIX}"):
            with suppress(FileNotFoundError):
                files[file] = file.stat()
        for file in sorted(files, key=lambda file: -files[file].st_mtime_ns):
            if (room := room - files[file].st_size) < 0:
                file.unlink(missing_ok=True)
