import datetime

from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base


class IdempotencyRow(Base):
    __tablename__ = "idempotency_keys"

    key: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[str]
    id: Mapped[str]
    created_at: Mapped[datetime.datetime] = mapped_column(index=True)
