"""The charts of a stored forecast, by name."""

from collections.abc import Callable
from typing import Literal

from seatcast.pages.charts.bar import bar_chart
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.coalitions import coalitions_chart
from seatcast.pages.charts.districts import districts_chart
from seatcast.pages.charts.hemicycle import hemicycle_chart
from seatcast.pages.charts.history import history_chart
from seatcast.pages.charts.map import map_chart
from seatcast.pages.charts.needle import needle_chart
from seatcast.pages.charts.race import race_chart
from seatcast.pages.charts.rounds import rounds_chart
from seatcast.pages.charts.runoff import preferred_chart, runoff_chart
from seatcast.pages.charts.seats import seats_chart
from seatcast.pages.charts.swing import swing_chart
from seatcast.pages.charts.tally import tally_chart
from seatcast.pages.charts.trend import trend_chart
from seatcast.pages.subject import Subject

ChartName = Literal[
    "seats",
    "hemicycle",
    "bar",
    "race",
    "trend",
    "coalitions",
    "districts",
    "map",
    "history",
    "tally",
    "needle",
    "swing",
    "runoff",
    "rounds",
    "preferred",
]
_CHARTS: dict[ChartName, Callable[[Subject, float], Chart]] = {
    "seats": seats_chart,
    "hemicycle": hemicycle_chart,
    "bar": bar_chart,
    "race": race_chart,
    "trend": trend_chart,
    "coalitions": coalitions_chart,
    "districts": districts_chart,
    "map": map_chart,
    "history": history_chart,
    "tally": tally_chart,
    "needle": needle_chart,
    "swing": swing_chart,
    "runoff": runoff_chart,
    "rounds": rounds_chart,
    "preferred": preferred_chart,
}


def draw(name: ChartName, subject: Subject, width: float) -> Chart:
    return _CHARTS[name](subject, width)


def house_chart(subject: Subject) -> ChartName:
    return "bar" if subject.office == "president" else "hemicycle"


def lead_chart(subject: Subject) -> ChartName:
    """The picture beside the headline."""
    if subject.one_seat:
        return "runoff" if subject.runoff and subject.runoff.p_held > 0.5 else "race"
    if subject.counting:
        return "tally"
    return "race" if subject.kept_draws is None else "bar" if subject.office else "hemicycle"
