import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base, now
from seatcast.platform.packed import Packed


class ChangeRow(Base):
    __tablename__ = "changes"

    election_id: Mapped[str] = mapped_column(ForeignKey("elections.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    """Counted within the election."""
    at: Mapped[datetime.datetime] = mapped_column(default=now)
    key: Mapped[str | None]
    action: Mapped[str]
    summary: Mapped[str]
    undoable: Mapped[bool]
    undone_by: Mapped[int | None]
    pieces: Mapped[bytes | None] = mapped_column(Packed, deferred=True)
    """JSON: only what the change touched, so that a night's thousands of changes stay small."""
