"""Timing two ways of doing one thing in the same run."""

import time


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def best_seconds(work, repeats=3):
    """The fastest of some warm runs."""
    work()
    return min(seconds(work) for _ in range(repeats))


def report(label, ours, baseline=None, theirs=None):
    versus = "" if theirs is None else f"; {baseline} {theirs:.3f} s; {theirs / ours:.1f} times as fast"
    print(f"{label}: {ours:.3f} s{versus}", flush=True)
