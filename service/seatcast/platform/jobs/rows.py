import datetime
from typing import Any, Literal, get_args

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base, now
from seatcast.platform.packed import Packed

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
STATUSES = get_args(Status)
UNFINISHED = ("queued", "running")


class JobRow(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    parent_id: Mapped[str | None] = mapped_column(index=True)
    """Set for a shard of another job."""
    kind: Mapped[str]
    queue: Mapped[str]
    election_id: Mapped[str | None] = mapped_column(
        ForeignKey("elections.id", ondelete="SET NULL"), index=True
    )
    request: Mapped[bytes] = mapped_column(deferred=True)
    """JSON: a snapshot of all that the job needs, but for its tables."""
    tables: Mapped[dict[str, Any]]
    """The id of each table's version, by name."""
    status: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[dict[str, Any] | None]
    """A failed job's problem, or a running one's note that its writes are held up."""
    created_at: Mapped[datetime.datetime] = mapped_column(default=now, index=True)
    started_at: Mapped[datetime.datetime | None]
    finished_at: Mapped[datetime.datetime | None]


class ResultRow(Base):
    """What a job made. It has the job's id, so it cannot be stored twice."""

    __tablename__ = "results"

    id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    document: Mapped[bytes] = mapped_column(Packed)
    """JSON, served as it is."""
    data: Mapped[bytes | None] = mapped_column(deferred=True)
    """Bulk behind the document, such as a forecast's draws."""


class WorkerRow(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    beats: Mapped[int]
    """Rises while the worker lives. A count, not a time, so that machines' clocks need not agree."""
