import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base
from seatcast.platform.packed import Packed

DrawsKept = Literal["all", "for now", "seats"]


class SnapshotRow(Base):
    """What a forecast was made from, but for its tables. The forecasts of one night share it."""

    __tablename__ = "snapshots"

    id: Mapped[str] = mapped_column(primary_key=True)
    """A digest of its format and content."""
    format: Mapped[int]
    content: Mapped[bytes] = mapped_column(Packed)


class ForecastRow(Base):
    """A forecast's place in its election's history. Its document and draws are the job's result."""

    __tablename__ = "forecasts"
    __table_args__ = (Index(None, "election_id", "requested_at"),)

    id: Mapped[str] = mapped_column(ForeignKey("results.id", ondelete="CASCADE"), primary_key=True)
    election_id: Mapped[str | None] = mapped_column(ForeignKey("elections.id", ondelete="SET NULL"))
    requested_at: Mapped[datetime.datetime]
    """When its inputs were copied. Jobs can end out of turn, so this orders the history."""
    as_of: Mapped[datetime.date]
    what_if: Mapped[bool]
    published: Mapped[bool]
    backdated: Mapped[bool]
    """Made for an `as_of` before that of a forecast already published, so that it fills in the history."""
    embargoed_until: Mapped[datetime.date | None]
    """The local day of `public_from`."""
    public_from: Mapped[datetime.datetime | None]
    """When the last of the polls that it used is published."""
    snapshot_id: Mapped[str] = mapped_column(ForeignKey("snapshots.id"), index=True)
    draws_kept: Mapped[DrawsKept] = mapped_column(Text, index=True)
    """Those kept `for now` are pruned to their `seats` soon after a newer forecast replaces this one."""
    headline: Mapped[dict[str, Any]]
