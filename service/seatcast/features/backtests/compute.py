from dataclasses import dataclass

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.research.backtest.results import Backtest
from seatcast.engine.research.backtest.run import backtest
from seatcast.features.backtests.request import Snapshot
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.validation import to_json, validate
from seatcast.wording import worded


@dataclass(frozen=True)
class StoredBacktest(Backtest):
    id: str


def compute(task: Task, progress: Progress) -> Outcome:
    snapshot: Snapshot = validate(Snapshot, task.request)
    result = backtest(snapshot.history, snapshot, progress, task.crew)
    return Outcome(to_json(worded(StoredBacktest(**vars(result), id=task.id))))
