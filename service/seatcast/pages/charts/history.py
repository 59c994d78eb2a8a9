"""An election's published forecasts over time."""

import numpy as np

from seatcast.pages.charts.canvas import Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, date_ticks, draw_lines
from seatcast.pages.subject import Subject, long_date


def history_chart(subject: Subject, width: float) -> Chart:
    forecasts = subject.history
    daily = len({forecast.as_of for forecast in forecasts}) == len(forecasts)
    points = [
        (one.as_of.toordinal() if daily else one.requested_at.timestamp() / 60, one) for one in forecasts
    ]
    declared = [party["id"] for party in subject.ranked if not party["local"]]
    series, rows = [], []
    for id in [id for id in declared if id in subject.chosen] or declared[:MOST_LINES]:
        found = [
            (x, one, party) for x, one in points for party in one.headline["parties"] if party["id"] == id
        ]
        mean, low, high = (
            np.array([party["seats"][name] for *_, party in found]) for name in ("mean", "low", "high")
        )
        days = np.array([x for x, *_ in found])
        series.append(
            Series(subject.name(id), f"{mean[-1]:.0f}", subject.colour(id), days, mean, (low, high))
        )
        rows += [
            {
                "forecast": one.id,
                "as_of": str(one.as_of),
                "id": id,
                **party["seats"],
                "p_majority": party["p_majority"],
            }
            for _, one, party in found
        ]
    told = "; ".join(f"{one.name} from {one.y[0]:.0f} to {one.figure}" for one in series)
    return Chart(
        title="How the forecast has moved",
        subtitle="Average seats, with a 90% band, in each "
        + ("day's last forecast." if daily else "of the day's forecasts, by UTC time."),
        alt=f"Line chart of forecast seats since {long_date(forecasts[0].as_of)}: {told}.",
        rows=rows,
        drawing=draw_lines(width, series, date_ticks if daily else _time_ticks),
    )


def _time_ticks(x: Scale) -> list[tuple[float, str]]:
    """For minutes since 1970."""
    hours = 60 * (int(56 / x.unit / 60) + 1)
    step = next((step for step in (1, 2, 5, 10, 15, 30) if step * x.unit >= 56), hours)
    ticks = range(step * int(np.ceil(x.least / step)), int(x.most) + 1, step)
    return [(tick, f"{tick // 60 % 24:02}:{tick % 60:02}") for tick in ticks]
