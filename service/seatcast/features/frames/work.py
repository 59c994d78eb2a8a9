"""Ordering a frame build, and making its frame the election's."""

import orjson
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.opinion.survey.frames.options import MARGINS, SAMPLES, FrameBuild
from seatcast.features.elections import store as elections
from seatcast.features.frames.compute import Snapshot, compute
from seatcast.features.log import store as log
from seatcast.features.tables import store as tables
from seatcast.features.tables.rows import TableRow
from seatcast.platform import parquet
from seatcast.platform.jobs.kinds import JobKind, Outcome
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.jobs.store import Order
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import dump, to_json
from seatcast.platform.web.links import link


def order_build(db: Session, election_id: str, options: FrameBuild) -> Order:
    row = elections.lock(db, election_id)
    uploaded = db.scalars(select(TableRow.name).filter_by(election_id=row.id, current=True))
    names = [name for name in uploaded if name.startswith((SAMPLES, MARGINS))]
    versions = tables.snapshot(db, row, ["areas", *options.choose_tables(names)])
    snapshot = Snapshot(election_id=row.id, election=elections.definition(row), options=options)
    snapshot.plan(parquet.decode_all(tables.load(db, versions)))
    log.record(db, row.id, "frame.build", "Asked for a frame to be built.")
    return Order(FRAME_BUILD, dump(snapshot), row.id, versions)


def _file(db: Session, job: JobRow, outcome: Outcome) -> None:
    if job.election_id is None:
        return
    election = elections.lock(db, job.election_id)
    if frame := tables.current(db, election.id, "frame"):
        # A built frame has its job's id, and is as old as the request for it.
        given = db.get(JobRow, frame.id) or frame
        if given.created_at > job.created_at:
            raise Refusal(
                409,
                "The election was given a newer frame meanwhile, which is kept. Build again to replace it.",
            )
    encoded, rows = outcome.notes
    tables.put(db, election, "frame", encoded, rows, job.id)


def _present(document: bytes) -> bytes:
    built = orjson.loads(document)
    return to_json(built | {"frame": link(built["frame"])})


FRAME_BUILD = JobKind("frame-build", "/v1/frame-builds", compute, _file, tables.load, _present)
