"""Add shards and the last refresh"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("elections", sa.Column("refresh_job", sa.Text(), nullable=True))
    op.add_column("elections", sa.Column("refresh_error", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("parent_id", sa.Text(), nullable=True))
    op.create_index(op.f("ix_jobs_parent_id"), "jobs", ["parent_id"], unique=False)
