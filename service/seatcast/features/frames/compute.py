"""From a build's snapshot to its frame and report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Options
from seatcast.engine.opinion.survey.frames.options import BuildReport, FrameBuild
from seatcast.platform import parquet
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.validation import to_json, validate
from seatcast.wording import worded

if TYPE_CHECKING:
    import pandas as pd

    from seatcast.engine.opinion.survey.frames.plan import BuildPlan


@dataclass(frozen=True, kw_only=True)
class Snapshot(Options):
    election_id: str
    election: Election
    options: FrameBuild

    def plan(self, tables: Mapping[str, pd.DataFrame]) -> BuildPlan:
        from seatcast.engine.opinion.survey.frames.plan import plan_build

        return plan_build(self.options, self.election, tables)


@dataclass(frozen=True, kw_only=True)
class BuiltFrame(BuildReport):
    id: str
    election: str
    frame: str
    """Where the election's frame can be read. It is this one until another is uploaded or built."""
    options: FrameBuild


def compute(task: Task, progress: Progress) -> Outcome:
    from seatcast.engine.opinion.survey.frames.build import build_frame

    snapshot = validate(Snapshot, task.request)
    frame, report = build_frame(snapshot.plan(task.tables()), progress)
    document = BuiltFrame(
        **vars(report),
        id=task.id,
        election=snapshot.election_id,
        frame=f"/v1/elections/{snapshot.election_id}/frame",
        options=snapshot.options,
    )
    return Outcome(to_json(worded(document)), notes=(parquet.encode(frame), len(frame)))
