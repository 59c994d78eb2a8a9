"""From a build's snapshot to its frame and report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seatcast.engine.election import Election
from seatcast.engine.frames.options import FrameBuild
from seatcast.engine.frames.report import BuildReport
from seatcast.engine.options import Options
from seatcast.engine.stages import Progress
from seatcast.jobs.kinds import Outcome, Task
from seatcast.tables import parquet
from seatcast.validation import to_json, validate

if TYPE_CHECKING:
    import pandas as pd

    from seatcast.engine.frames.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Snapshot(Options):
    election_id: str
    election: Election
    options: FrameBuild

    def plan(self, tables: Mapping[str, pd.DataFrame]) -> Plan:
        from seatcast.engine.frames.plan import plan_build

        return plan_build(self.options, self.election, tables)


@dataclass(frozen=True, kw_only=True)
class BuiltFrame(BuildReport):
    id: str
    election: str
    frame: str
    """Where the election's frame can be read. It is this one until another is uploaded or built."""
    options: FrameBuild


def compute(task: Task, progress: Progress) -> Outcome:
    from seatcast.engine.frames.build import build_frame

    snapshot = validate(Snapshot, task.request)
    frame, report = build_frame(snapshot.plan(task.tables()), progress)
    document = BuiltFrame(
        **vars(report),
        id=task.id,
        election=snapshot.election_id,
        frame=f"/v1/elections/{snapshot.election_id}/frame",
        options=snapshot.options,
    )
    return Outcome(to_json(document), notes=(parquet.encode(frame), len(frame)))
