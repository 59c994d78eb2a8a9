from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.features.backtests.compute import compute
from seatcast.features.backtests.request import BacktestRequest, take_snapshot
from seatcast.features.elections import store as elections
from seatcast.features.polls import store as polls
from seatcast.platform.jobs.kinds import JobKind
from seatcast.platform.jobs.store import Order
from seatcast.platform.validation import dump

BACKTEST = JobKind("backtest", "/v1/backtests", compute)


def order_backtest(db: Session, request: BacktestRequest) -> Order:
    def look_up(id: str) -> tuple[Election, tuple[Poll, ...]]:
        return elections.definition(elections.find(db, id)), polls.load(db, id)

    return Order(BACKTEST, dump(take_snapshot(request, look_up)))
