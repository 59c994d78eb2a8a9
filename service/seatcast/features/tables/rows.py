import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base, new_id, now


class TableRow(Base):
    """One version of a table. A replaced version is kept if a job was given it, or for undoing."""

    __tablename__ = "table_versions"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    election_id: Mapped[str] = mapped_column(ForeignKey("elections.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    current: Mapped[bool]
    used: Mapped[bool] = mapped_column(default=False)
    rows: Mapped[int]
    parquet: Mapped[bytes] = mapped_column(deferred=True)
    created_at: Mapped[datetime.datetime] = mapped_column(default=now)

    @property
    def etag(self) -> str:
        return f'"{self.id}"'
