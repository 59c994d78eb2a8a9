"""The time and memory of an exact count from a BLT file: `python -m benchmarks.papers [PAPERS]`."""

import resource
import sys
import time

import numpy as np

from seatcast.features.allocations.explain import allocate
from seatcast.features.allocations.files import request_from_blt

CANDIDATES = 20


def made_up_file(papers: int, seats: int) -> bytes:
    """A line for each paper, most of them different."""
    random = np.random.default_rng(0)
    appeal = random.normal(size=CANDIDATES)
    lines = [f"{CANDIDATES} {seats}"]
    for length in random.integers(3, 13, papers):
        ranking = np.argsort(-appeal - random.gumbel(size=CANDIDATES))[:length] + 1
        lines.append(f"1 {' '.join(map(str, ranking.tolist()))} 0")
    return "\n".join([*lines, "0", *(f'"C{number}"' for number in range(CANDIDATES)), '"Ward"']).encode()


def main() -> None:
    papers = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
    for rules, seats in (("instant-runoff", 1), ("scotland-stv", 5), ("ireland", 5)):
        file, start = made_up_file(papers, seats), time.process_time()
        request = request_from_blt(file, rules, 0, None)
        read = time.process_time()
        rounds = len(allocate(request).districts[0].rounds)
        print(f"{rules}: read in {read - start:.2f} s; {rounds} rounds in {time.process_time() - read:.2f} s")
        del request
    print(
        f"{len(file) / 2**20:.0f} MB file; peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    main()
