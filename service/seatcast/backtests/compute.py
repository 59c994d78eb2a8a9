from dataclasses import dataclass

from seatcast.backtests.request import Snapshot
from seatcast.engine.backtest.results import Backtest
from seatcast.engine.backtest.run import backtest
from seatcast.engine.stages import Progress
from seatcast.jobs.kinds import Outcome, Task
from seatcast.validation import to_json, validate


@dataclass(frozen=True)
class StoredBacktest(Backtest):
    id: str


def compute(task: Task, progress: Progress) -> Outcome:
    snapshot: Snapshot = validate(Snapshot, task.request)
    return Outcome(
        to_json(StoredBacktest(**vars(backtest(snapshot.history, snapshot, progress, task.crew)), id=task.id))
    )
