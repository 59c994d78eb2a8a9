import datetime
from typing import Any

from sqlalchemy import true
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base, now


class ElectionRow(Base):
    __tablename__ = "elections"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    date: Mapped[datetime.date | None]
    definition: Mapped[bytes] = mapped_column(deferred=True)
    """JSON."""
    updated_at: Mapped[datetime.datetime] = mapped_column(default=now)
    public: Mapped[bool] = mapped_column(default=False)
    refresh: Mapped[dict[str, Any] | None]
    """The forecast to make by itself when evidence arrives."""
    presentation: Mapped[dict[str, Any] | None]
    """The language, house style and editor's words of its pages."""
    stale_since: Mapped[datetime.datetime | None]
    """When the first evidence came that no refresh has seen."""
    embargo_ends: Mapped[datetime.datetime | None]
    """The next time at which a poll's embargo ends, and calls for a refresh."""
    refresh_inputs: Mapped[str | None]
    """A digest of all that the last refresh was made from."""
    holds_doubts: Mapped[bool] = mapped_column(server_default=true())
    rehearsal_of: Mapped[str | None]
    """Set for a private copy of that election."""
    refresh_job: Mapped[str | None]
    refresh_error: Mapped[str | None]
    mappings: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """How its files were mapped."""
