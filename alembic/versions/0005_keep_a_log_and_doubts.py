"""Keep a log of changes, and evidence that is in doubt"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "elections", sa.Column("holds_doubts", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.create_table(
        "changes",
        _election_id("changes"),
        sa.Column("number", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("undoable", sa.Boolean(), nullable=False),
        sa.Column("undone_by", sa.Integer(), nullable=True),
        sa.Column("pieces", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("election_id", "number", name="pk_changes"),
    )
    op.create_table(
        "doubts",
        sa.Column("id", sa.Text(), nullable=False),
        _election_id("doubts"),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("details", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_doubts"),
    )
    op.create_index("ix_doubts_election_id", "doubts", ["election_id"])
    op.create_index("ix_doubts_due_at", "doubts", ["due_at"])


def _election_id(table: str) -> sa.Column:
    key = sa.ForeignKey("elections.id", name=f"fk_{table}_election_id", ondelete="CASCADE")
    return sa.Column("election_id", sa.Text(), key, nullable=False)
