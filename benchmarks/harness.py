"""Timing two ways of doing one thing in the same run."""

import time


def best_seconds(work, repeats=3):
    """The fastest of some warm runs."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(label, ours, baseline=None, theirs=None):
    versus = "" if theirs is None else f"; {baseline} {theirs:.3f} s; {theirs / ours:.1f} times as fast"
    print(f"{label}: {ours:.3f} s{versus}", flush=True)
