import os
import subprocess
import sys

from seatcast.platform.kernel_cache import KernelFiles

PROGRAM = """
import pathlib, sys, jax, numpy as np
from seatcast.platform.kernel_cache import MOST_BYTES, cache_kernels_in
cache_kernels_in(pathlib.Path(sys.argv[1]))
assert jax.config.jax_compilation_cache_max_size == MOST_BYTES
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
print([jax.jit(lambda x: x.sum())(np.ones(size)).item() for size in (2, 3, 4)])
"""


def test_damaged_files_are_replaced(tmp_path):
    def run():
        environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, tmp_path], env=environment, capture_output=True, text=True
        )
        assert done.stdout == "[2.0, 3.0, 4.0]\n", done.stderr
        return done.stderr.count("Error reading")

    run()
    empty, short, altered = tmp_path.iterdir()
    empty.write_bytes(b"")
    short.write_bytes(short.read_bytes()[:100])
    content = bytearray(altered.read_bytes())
    content[len(content) // 2] ^= 0xFF
    altered.write_bytes(content)

    assert run() > 0
    files = {file: file.stat().st_ino for file in tmp_path.iterdir()}
    assert run() == 0
    assert files == {file: file.stat().st_ino for file in (empty, short, altered)}


def test_the_files_used_longest_ago_make_room(tmp_path):
    files = KernelFiles(tmp_path, most_bytes=30)
    for age, key in enumerate("abc"):
        files.put(key, bytes(10))
        os.utime(tmp_path / f"{key}-cache", (age, age))
    files.get("a")

    files.put("d", bytes(10))

    assert sorted(file.name for file in tmp_path.iterdir()) == ["a-cache", "c-cache", "d-cache"]
