"""The charts of a stored forecast, by name."""

from collections.abc import Callable, Sequence
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.features.forecasts import store
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import published_before, read_document, read_snapshot
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.coalitions import coalitions_chart
from seatcast.pages.charts.districts import districts_chart
from seatcast.pages.charts.hemicycle import hemicycle_chart
from seatcast.pages.charts.history import history_chart
from seatcast.pages.charts.seats import seats_chart
from seatcast.pages.charts.trend import trend_chart
from seatcast.pages.subject import Subject

ChartName = Literal["seats", "hemicycle", "trend", "coalitions", "districts", "history"]
MOST_SEARCHED, MOST_POINTS = 10_000, 120
_CHARTS: dict[str, Callable[[Subject, float], Chart]] = {
    "seats": seats_chart,
    "hemicycle": hemicycle_chart,
    "trend": trend_chart,
    "coalitions": coalitions_chart,
    "districts": districts_chart,
    "history": history_chart,
}


def draw(name: ChartName, subject: Subject, width: float) -> Chart:
    return _CHARTS[name](subject, width)


def load_subject(
    db: Session, forecast: ForecastRow, earlier: Sequence[str] = (), chosen: Sequence[str] = ()
) -> Subject:
    """`earlier` are the ids from `lineage`."""
    rows = {row.id: row for row in db.scalars(select(ForecastRow).where(ForecastRow.id.in_(earlier)))}
    return Subject(
        document=read_document(db, forecast),
        election=read_snapshot(db, forecast).election.canonical,
        draws=lambda: store.drawn_seats(db, forecast),
        history=[*(rows[id] for id in earlier if id in rows), forecast],
        chosen=chosen,
    )


def lineage(db: Session, forecast: ForecastRow, private: bool) -> tuple[str, ...]:
    """The earlier forecasts that the history chart shows, the oldest first.

    Once results come in, or while all are of one day, these are the day's. Otherwise they are each day's last.
    """
    query = published_before(forecast, private).with_only_columns(ForecastRow.id, ForecastRow.as_of)
    found = db.execute(query.limit(MOST_SEARCHED)).all()[::-1]
    today = [id for id, day in found if day == forecast.as_of]
    daily = list({day: id for id, day in found if day != forecast.as_of}.values())
    ids = today if not daily or (today and read_document(db, forecast).get("count")) else daily
    return tuple(ids[:: -(-len(ids) // MOST_POINTS) or 1])
