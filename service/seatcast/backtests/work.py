from sqlalchemy.orm import Session

from seatcast.backtests.compute import compute
from seatcast.backtests.request import BacktestRequest, take_snapshot
from seatcast.elections import store as elections
from seatcast.engine.election import Election
from seatcast.engine.polls import Poll
from seatcast.jobs.kinds import JobKind
from seatcast.jobs.store import Order
from seatcast.polls import store as polls
from seatcast.validation import dump

BACKTEST = JobKind("backtest", "/v1/backtests", compute)


def order_backtest(db: Session, request: BacktestRequest) -> Order:
    def look_up(id: str) -> tuple[Election, tuple[Poll, ...]]:
        return elections.definition(elections.find(db, id)), polls.load(db, id)

    return Order(BACKTEST, dump(take_snapshot(request, look_up)))
