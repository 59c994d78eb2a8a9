"""One job's parts, as jobs of their own that any worker may take."""

import base64
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.errors import InvalidInput
from seatcast.platform.database import new_id
from seatcast.platform.jobs.child_main import Stopped
from seatcast.platform.jobs.queue import SHARDS, Queue
from seatcast.platform.jobs.rows import UNFINISHED, JobRow, ResultRow
from seatcast.platform.jobs.store import change, discard_shards
from seatcast.platform.jobs.work import SHARD
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import to_json


def scatter(db: Session, queue: Queue, parent_id: str, parts: Sequence[bytes]) -> list[str]:
    # A job's shards go when it ends, so nothing would stop or remove those made after that.
    if change(db, parent_id, status="running") is None:
        raise Stopped
    # An earlier attempt's shards belong to another fit, and must not be mixed with these.
    discard_shards(db, parent_id)
    ids = [new_id() for _ in parts]
    for id, part in zip(ids, parts, strict=True):
        request = to_json(base64.b64encode(part).decode())
        db.add(JobRow(id=id, parent_id=parent_id, kind=SHARD.name, queue=SHARDS, request=request, tables={}))
        queue.put(db, SHARDS, id)
    return ids


def gather(db: Session, ids: Sequence[str]) -> list[bytes] | float:
    """The shards' results in order or, until they are all there, the share of the work that is done."""
    shards = db.scalars(select(JobRow).where(JobRow.id.in_(ids))).all()
    if len(shards) < len(ids):
        raise Stopped
    for shard in shards:
        if shard.status == "failed" and shard.error:
            if shard.error["errors"]:
                raise InvalidInput(**shard.error["errors"][0])
            raise Refusal(shard.error["status"], shard.error["detail"])
    if any(shard.status in UNFINISHED for shard in shards):
        return sum(shard.progress for shard in shards) / len(ids)
    results = dict(db.execute(select(ResultRow.id, ResultRow.data).where(ResultRow.id.in_(ids))).all())
    return [results[id] or b"" for id in ids]
