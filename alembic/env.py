from sqlalchemy import TypeDecorator

from alembic import context
from seatcast.platform.database import Base
from seatcast.platform.features import load_tables

load_tables()
context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    # On SQLite the job engine's tables share the schema, and autogenerate would drop them.
    include_name=lambda name, kind, _: kind != "table" or name in Base.metadata.tables,
    render_item=lambda kind, item, _: f"sa.{item.impl!r}" if isinstance(item, TypeDecorator) else False,
)
with context.begin_transaction():
    context.run_migrations()
