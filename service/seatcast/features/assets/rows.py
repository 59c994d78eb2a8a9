from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from seatcast.platform.database import Base


class AssetRow(Base):
    __tablename__ = "assets"

    election_id: Mapped[str] = mapped_column(ForeignKey("elections.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    media_type: Mapped[str]
    digest: Mapped[str]
    content: Mapped[bytes] = mapped_column(deferred=True)
