import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.database import Base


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
    """The last publication date of the polls that it used."""
    headline: Mapped[dict[str, Any]]
