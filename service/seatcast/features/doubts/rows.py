import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base, new_id, now

Status = Literal["held", "rejected"]


class DoubtRow(Base):
    """It lasts only as long as its evidence is kept from forecasts. The log has the rest."""

    __tablename__ = "doubts"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    election_id: Mapped[str] = mapped_column(ForeignKey("elections.id", ondelete="CASCADE"), index=True)
    kind: Mapped[Literal["poll", "result"]] = mapped_column(Text)
    subject: Mapped[str]
    """A poll's id, or a place's."""
    status: Mapped[Status] = mapped_column(Text, default="held")
    at: Mapped[datetime.datetime] = mapped_column(default=now)
    due_at: Mapped[datetime.datetime | None] = mapped_column(index=True)
    """When a result is released, or an embargo ends and a poll is judged again."""
    details: Mapped[dict[str, Any]]
    """Its `label`, `cause` and `reason`, and for a result the rows that `stand` in its place."""
