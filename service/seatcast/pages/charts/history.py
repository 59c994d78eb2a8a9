"""An election's published forecasts over time."""

import datetime

import numpy as np

from seatcast.pages.charts.canvas import Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, date_ticks, draw_lines
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, clock, long_date, number, zone_name

TICK_GAP = 64


def history_chart(subject: Subject, width: float) -> Chart:
    forecasts, zone = subject.history, subject.election.zone
    daily = len({forecast.as_of for forecast in forecasts}) == len(forecasts)
    points = [
        (one.as_of.toordinal() if daily else one.requested_at.timestamp() / 60, one) for one in forecasts
    ]
    declared = [party.id for party in subject.parties.values() if not party.local]
    series, rows = [], []
    for id in [id for id in declared if id in subject.chosen] or declared[:MOST_LINES]:
        found = [
            (x, one, party) for x, one in points for party in one.headline["parties"] if party["id"] == id
        ]
        mean, low, high = (
            np.array([party["seats"][name] for *_rest, party in found]) for name in ("mean", "low", "high")
        )
        days = np.array([x for x, *_rest in found])
        series.append(Series(subject.name(id), number(mean[-1]), subject.colour(id), days, mean, (low, high)))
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
        "Average seats, with a 90% band, in each of the day's forecasts, by {zone} time.",
        zone=zone_name(subject.row.requested_at, zone),
    )
    line = (subject.document.house.majority, _(subject.terms.line_label, seats=subject.majority))
    ticks = date_ticks if daily else lambda x: [(float(tick), label_of(tick)) for tick in _minutes(x)]
    return Chart(
        title=_("How the forecast has moved"),
        subtitle=_(subject.terms.by_day) if daily else by_time,
        alt=_(
            "Line chart of forecast seats since {date}: {figures}.",
            date=long_date(forecasts[0].as_of),
            figures=told,
        ),
        rows=rows,
        drawing=draw_lines(width, series, ticks, level=line, label_of=label_of),
    )


def _minutes(x: Scale) -> range:
    """Round times, as minutes since 1970."""
    hours = 60 * (int(TICK_GAP / x.unit / 60) + 1)
    step = next((step for step in (1, 2, 5, 10, 15, 30) if step * x.unit >= TICK_GAP), hours)
    return range(step * int(np.ceil(x.least / step)), int(x.most) + 1, step)
