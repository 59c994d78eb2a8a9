"""What a feature declares in order to have work done in the background."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from seatcast.engine.arrays.crew import ALONE, Crew
from seatcast.platform import features, parquet

if TYPE_CHECKING:
    import pandas as pd
    from sqlalchemy.orm import Session

    from seatcast.engine.arrays.crew import Progress
    from seatcast.platform.database import Storage
    from seatcast.platform.jobs.queue import Queue
    from seatcast.platform.jobs.rows import JobRow
    from seatcast.platform.settings import Settings


def _forgo(work: Callable[[], None]) -> None:
    pass


@dataclass(frozen=True)
class Task:
    id: str
    """The job's id, which is also its result's."""
    request: Any
    """The snapshot that was submitted, as parsed JSON."""
    parquet: Mapping[str, bytes] = field(default_factory=dict)
    crew: Crew = ALONE
    when_idle: Callable[[Callable[[], None]], None] = _forgo
    """Takes work that only makes a later job quicker. It may never be done."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return parquet.decode_all(self.parquet)


@dataclass(frozen=True)
class Outcome:
    document: bytes
    """JSON."""
    data: bytes | None = None
    notes: Any = None
    """For the kind's `store`."""


@dataclass(frozen=True)
class JobKind:
    name: str
    path: str
    """Results are read at `{path}/{id}`."""
    compute: Callable[[Task, Progress], Outcome]
    """A module-level function. It runs in a process of its own, with no database, and may run twice."""
    store: Callable[[Session, JobRow, Outcome], None] | None = None
    """Further writes, in the one transaction that stores the result."""
    load_tables: Callable[[Session, Mapping[str, str]], dict[str, bytes]] = lambda db, versions: {}
    """The contents of the versions that its order named."""
    present: Callable[[bytes], bytes] = lambda document: document
    """A stored document as the caller gets it."""


@dataclass(frozen=True)
class Chore:
    """What every worker does unasked, so several may do it at once. It holds one connection at a time."""

    name: str
    run: Callable[[Storage, Queue, Settings], object]
    every_seconds: float
    """The pause after each run. The first comes within a minute of the worker's start."""


@cache
def job_kinds() -> dict[str, JobKind]:
    return {kind.name: kind for kind in _declared() if isinstance(kind, JobKind)}


def chores() -> set[Chore]:
    return {chore for chore in _declared() if isinstance(chore, Chore)}


def _declared() -> list[object]:
    return [value for module in features.modules("work") for value in vars(module).values()]
