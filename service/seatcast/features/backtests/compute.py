from dataclasses import dataclass

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.opinion.trend.refit import Way
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.features.backtests.request import Snapshot
from seatcast.features.backtests.summary import Backtest
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.validation import to_json, validate
from seatcast.wording import worded


@dataclass(frozen=True)
class StoredBacktest(Backtest):
    id: str
    settings: TrendSettings | None
    geography_settings: SwingSettings | None
    fitted_without: dict[str, TrendSettings]
    geography_fitted_without: dict[str, SwingSettings]
    ways: list[Way]


def compute(task: Task, progress: Progress) -> Outcome:
    snapshot: Snapshot = validate(Snapshot, task.request)
    result = snapshot.run(task.tables(), progress, task.crew)
    return Outcome(to_json(worded(StoredBacktest(**vars(result), id=task.id))))
