"""Long work: telling its progress, and sharing its independent parts among machines."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
Progress = Callable[[float], None]
"""Told the share of the work that is done. It may raise, which stops the work."""


def no_progress(done: float) -> None:
    pass


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one step of a longer piece of work."""
    return lambda done: progress(start + done * (end - start))


def in_steps(progress: Progress, steps: int, start: float = 0, end: float = 1) -> list[Progress]:
    """The progress of each of several equal steps."""
    return [part_of(part_of(progress, start, end), at / steps, (at + 1) / steps) for at in range(steps)]


class Crew(Protocol):
    @property
    def size(self) -> int:
        """How many workers there are."""

    def run(self, parts: Sequence[Callable[..., T]], progress: Progress) -> list[T]:
        """Each `part(progress=...)`, in order.

        A part is a `partial` of one of the engine's functions, holding arrays and the engine's dataclasses.
        Sending one costs about a tenth of a second, and it may run twice.
        """


class Alone:
    size = 1

    def run(self, parts: Sequence[Callable[..., T]], progress: Progress) -> list[T]:
        return [part(progress=step) for part, step in zip(parts, in_steps(progress, len(parts)), strict=True)]


ALONE = Alone()
