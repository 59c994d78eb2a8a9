"""The results that a forecast was made from."""

import datetime
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.results import Report
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import read_snapshot
from seatcast.features.maps.matching import PlaceKey
from seatcast.features.questions.evidence import known_results, reports_in


@dataclass(frozen=True)
class Return:
    report: Report
    time: datetime.datetime | None
    position: int
    """Of its last row in the table, to which each PATCH appends."""


@cached(LRUCache(8), key=lambda db, forecast: forecast.id, lock=Lock())
def read_returns(db: Session, forecast: ForecastRow) -> dict[PlaceKey, Return]:
    """Empty if the results have since been deleted."""
    try:
        table = known_results(db, forecast)
    except InvalidInput:
        return {}
    if table is None:
        return {}
    rows = table.reindex(columns=["district", "constituency", "reported_at"]).astype(object)
    reports = reports_in(read_snapshot(db, forecast).election, table)
    times: dict[PlaceKey, datetime.datetime] = {}
    positions: dict[PlaceKey, int] = {}
    for position, (district, seat, time) in enumerate(rows.where(rows.notna(), None).to_numpy().tolist()):
        # A county's rows are its district's.
        key = (district, seat) if (district, seat) in reports else (district, None)
        positions[key] = position
        if time is not None:
            times[key] = max(time.to_pydatetime(), times.get(key, time.to_pydatetime()))
    return {key: Return(report, times.get(key), positions.get(key, 0)) for key, report in reports.items()}
