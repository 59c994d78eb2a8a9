"""Keep how an election's pages look, with its map, logo and fonts"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("elections", sa.Column("presentation", sa.JSON(none_as_null=True), nullable=True))
    key = sa.ForeignKey("elections.id", name="fk_assets_election_id", ondelete="CASCADE")
    op.create_table(
        "assets",
        sa.Column("election_id", sa.Text(), key, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("election_id", "name", name="pk_assets"),
    )
