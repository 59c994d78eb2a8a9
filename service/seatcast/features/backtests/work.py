from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.features.backtests.compute import compute
from seatcast.features.backtests.request import BacktestRequest, Tables, table_key, take_snapshot
from seatcast.features.elections import store as elections
from seatcast.features.polls import store as polls
from seatcast.features.tables import store as tables
from seatcast.platform import parquet
from seatcast.platform.jobs.kinds import JobKind
from seatcast.platform.jobs.store import Order
from seatcast.platform.validation import dump

BACKTEST = JobKind("backtest", "/v1/backtests", compute, load_tables=tables.load)


def order_backtest(db: Session, request: BacktestRequest) -> Order:
    fit_id = getattr(request.geography, "fit_id", None)
    versions = {"fit": tables.of_result(db, "fit", fit_id, "geography.fit")} if fit_id else {}
    fit = parquet.decode_all(tables.load(db, versions))

    def look_up(id: str) -> tuple[Election, tuple[Poll, ...], Tables]:
        row = elections.find(db, id)
        names = (*request.model.tables, *["transfers"] * elections.definition(row).rule.transfers_votes)
        row = elections.lock(db, id) if names else row
        # Only the model's tables, as a geography's are the results.
        own = tables.snapshot(db, row, names)
        versions.update({table_key(id, name): version for name, version in own.items()})
        return elections.definition(row), polls.load(db, id), parquet.decode_all(tables.load(db, own))

    return Order(BACKTEST, dump(take_snapshot(request, look_up, fit)), tables=versions)
