import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base, new_id, now


class PollRow(Base):
    __tablename__ = "polls"
    __table_args__ = (UniqueConstraint("election_id", "fingerprint"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    election_id: Mapped[str] = mapped_column(ForeignKey("elections.id", ondelete="CASCADE"))
    position: Mapped[int]
    """The order of arrival within the election."""
    fingerprint: Mapped[str]
    body: Mapped[dict[str, Any]]
    created_at: Mapped[datetime.datetime] = mapped_column(default=now)
