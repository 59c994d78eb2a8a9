"""An election's published forecasts over time."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from seatcast.features.forecasts.rows import ForecastRow
from seatcast.pages.charts.canvas import Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, date_ticks, draw_lines
from seatcast.pages.charts.seats import visible
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, clock, long_date, number, zone_name

TICK_GAP = 64


def history_chart(subject: Subject, width: float) -> Chart:
    forecasts, zone = subject.history, subject.election.zone
    daily = len({forecast.as_of for forecast in forecasts}) == len(forecasts)
    points = [
        (one.as_of.toordinal() if daily else one.requested_at.timestamp() / 60, one) for one in forecasts
    ]
    # A group stands in for its members here too, or a rival would seem to lead it.
    sides = [side for side in subject.sides if not subject.parties[side.members[0]].local]
    lines = {side.id: side.members for side in sides}
    largest = [side.id for side in visible(subject, sides)[:MOST_LINES]]
    known = {party.id: (party.id,) for party in subject.parties.values() if not party.local} | lines
    series, rows = [], []
    for id in [id for id in known if id in subject.chosen] or largest:
        found = [(x, one, party) for x, one in points if (party := _headline(subject, one, known[id]))]
        middle, low, high = (
            np.array([party["seats"][name] for *_rest, party in found]) for name in ("median", "low", "high")
        )
        days = np.array([x for x, *_rest in found])
        series.append(
            Series(subject.name(id), number(middle[-1]), subject.colour(id), days, middle, (low, high))
        )
        rows += [
            {
                "forecast": one.id,
                "as_of": str(one.as_of),
                "id": id,
                **party["seats"],
                "p_majority": party["p_majority"],
            }
            for _x, one, party in found
        ]

    def label_of(x: float) -> str:
        if daily:
            return long_date(datetime.date.fromordinal(int(x)))
        return clock(datetime.datetime.fromtimestamp(60 * x, datetime.UTC), zone)

    told = "; ".join(
        _("{name} from {first} to {last}", name=one.name, first=number(one.y[0]), last=one.figure)
        for one in series
    )
    by_time = _(
        "The middle estimate, with a 90% band, in each of the day's forecasts. Times are in {zone}.",
        zone=zone_name(subject.row.requested_at, zone),
    )
    by_day = _("The middle estimate, with a 90% band, in each day's last forecast.")
    line = (subject.document.house.majority, _(subject.terms.line_label, seats=subject.majority))
    ticks = date_ticks if daily else lambda x: [(float(tick), label_of(tick)) for tick in _minutes(x)]
    return Chart(
        title=_("How the forecast has moved"),
        subtitle=by_day if daily else by_time,
        alt=_(
            "Line chart of forecast seats since {date}: {figures}.",
            date=long_date(forecasts[0].as_of),
            figures=told,
        ),
        rows=rows,
        drawing=draw_lines(width, series, ticks, level=line, label_of=label_of),
    )


def _headline(subject: Subject, forecast: ForecastRow, members: tuple[str, ...]) -> dict[str, Any] | None:
    if len(members) > 1:
        return subject.group_in(forecast, members)
    return next((party for party in forecast.headline["parties"] if party["id"] in members), None)


def _minutes(x: Scale) -> Sequence[float]:
    """Round times, as minutes since 1970. Within one minute there are none, and the last stands in."""
    hours = 60 * (int(TICK_GAP / x.unit / 60) + 1)
    step = next((step for step in (1, 2, 5, 10, 15, 30) if step * x.unit >= TICK_GAP), hours)
    return range(step * int(np.ceil(x.least / step)), int(x.most) + 1, step) or [x.most]
