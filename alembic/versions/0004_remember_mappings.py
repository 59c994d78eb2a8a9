"""Remember how an election's files are mapped"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("elections", sa.Column("mappings", sa.JSON(none_as_null=True), nullable=True))
