"""Share snapshots, and time embargoes"""

import datetime
import hashlib

import orjson
import pyarrow as pa
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_snapshots")),
    )
    op.add_column("elections", sa.Column("embargo_ends", sa.DateTime()))
    op.add_column("elections", sa.Column("refresh_inputs", sa.Text()))
    op.add_column("elections", sa.Column("rehearsal_of", sa.Text()))
    op.add_column("forecasts", sa.Column("public_from", sa.DateTime()))
    op.add_column("forecasts", sa.Column("snapshot_id", sa.Text()))
    op.add_column("forecasts", sa.Column("draws_kept", sa.Text()))

    db, schema = op.get_bind(), sa.MetaData()
    schema.reflect(db, only=["snapshots", "elections", "polls", "jobs", "results", "forecasts"])
    _move_snapshots(db, schema.tables)
    _number_refreshes(db, schema.tables)

    with op.batch_alter_table("forecasts") as forecasts:
        forecasts.alter_column("snapshot_id", existing_type=sa.Text(), nullable=False)
        forecasts.alter_column("draws_kept", existing_type=sa.Text(), nullable=False)
        forecasts.create_foreign_key(op.f("fk_forecasts_snapshot_id"), "snapshots", ["snapshot_id"], ["id"])
    op.create_index(op.f("ix_forecasts_snapshot_id"), "forecasts", ["snapshot_id"])
    op.create_index(op.f("ix_forecasts_draws_kept"), "forecasts", ["draws_kept"])


def _move_snapshots(db: sa.Connection, tables: dict[str, sa.Table]) -> None:
    jobs, results, forecasts = tables["jobs"], tables["results"], tables["forecasts"]
    made = sa.select(forecasts.c.id, forecasts.c.embargoed_until, results.c.data.is_(None)).join(results)
    found, kept = {id: (day, pruned) for id, day, pruned in db.execute(made)}, set()
    for id in db.scalars(sa.select(jobs.c.id).filter_by(kind="forecast")).all():
        request = orjson.loads(db.scalar(sa.select(jobs.c.request).filter_by(id=id))) | {"format": 1}
        if id in found:
            content = orjson.dumps(request.pop("snapshot"))
            if (digest := hashlib.sha256(b"1 " + content).hexdigest()) not in kept:
                packed = pa.compress(content, "zstd", asbytes=True)
                db.execute(tables["snapshots"].insert().values(id=digest, format=1, content=packed))
                kept.add(digest)
            day, pruned = found[id]
            values = {"snapshot_id": digest, "draws_kept": "seats" if pruned else "all"}
            db.execute(forecasts.update().filter_by(id=id).values(**values, public_from=_start_of(day)))
        db.execute(jobs.update().filter_by(id=id).values(request=orjson.dumps(request)))


def _number_refreshes(db: sa.Connection, tables: dict[str, sa.Table]) -> None:
    elections, polls = tables["elections"], tables["polls"]
    today = str(datetime.datetime.now(datetime.UTC).date())
    for id, refresh in db.execute(sa.select(elections.c.id, elections.c.refresh)).all():
        if refresh:
            bodies = db.scalars(sa.select(polls.c.body).filter_by(election_id=id))
            ends = min(
                (body["published"] for body in bodies if body.get("published", "") > today), default=None
            )
            values = {
                "refresh": refresh | {"format": 1},
                "embargo_ends": _start_of(ends and datetime.date.fromisoformat(ends)),
            }
            db.execute(elections.update().filter_by(id=id).values(values))


def _start_of(day: datetime.date | None) -> datetime.datetime | None:
    return datetime.datetime.combine(day, datetime.time()) if day else None
