from alembic import context
from sqlalchemy import TypeDecorator

from seatcast.platform.database import Base, Storage
from seatcast.platform.features import load_tables
from seatcast.platform.settings import Settings

load_tables()
context.configure(
    connection=context.config.attributes.get("connection") or Storage(Settings()).engine.connect(),
    target_metadata=Base.metadata,
    # On SQLite the job engine's tables share the schema, and autogenerate would drop them.
    include_name=lambda name, kind, _: kind != "table" or name in Base.metadata.tables,
    render_item=lambda kind, item, _: f"sa.{item.impl!r}" if isinstance(item, TypeDecorator) else False,
)
with context.begin_transaction():
    context.run_migrations()
