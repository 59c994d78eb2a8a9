"""Support over time with its polls, or the nearest thing that the forecast's model gives."""

import datetime

import numpy as np

from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, date_ticks, draw_lines
from seatcast.pages.charts.periods import periods_chart
from seatcast.pages.charts.shares import shares_chart
from seatcast.pages.subject import Entry, Subject, counted, long_date

MOST_DOTS = 2400


def trend_chart(subject: Subject, width: float) -> Chart:
    if len(subject.document.get("periods", ())) > 1:
        return periods_chart(subject, width)
    trend = subject.document.get("trend")
    ids = (
        [id for id in subject.polled if id in subject.chosen]
        if subject.chosen
        else subject.polled[:MOST_LINES]
    )
    if not trend or len(trend["dates"]) < 2 or not ids:
        return shares_chart(subject, width)
    parties = [party for id in ids for party in trend["parties"] if party["id"] == id]
    dates = trend["dates"]
    polls = [
        poll
        for poll in subject.document.get("poll_weights", ())
        if poll["area_weight"] is None and poll["end_date"] and not poll["left_out"]
    ]
    drawn = polls[:: -(-len(polls) * len(parties) // MOST_DOTS) or 1]
    days = _day(dates[0]) + np.arange(len(dates))
    series = [
        Series(
            name=subject.name(id := party["id"]),
            figure=f"{party['mean'][-1]:.0f}%",
            colour=subject.colour(id),
            x=days,
            y=np.array(party["mean"]),
            band=(np.array(party["low"]), np.array(party["high"])),
            dots=np.reshape(
                [
                    (np.clip(_day(p["end_date"]), days[0], days[-1]), p["percent"][id])
                    for p in drawn
                    if id in p["percent"]
                ],
                (-1, 2),
            ),
        )
        for party in parties
    ]
    told = "; ".join(f"{one.name} from {one.y[0]:.0f}% to {one.figure}" for one in series)
    sample = "" if len(drawn) == len(polls) else f" ({len(drawn):,} of {len(polls):,} are drawn)"
    return Chart(
        title="Support over time" + (f" in {trend['area']}" if trend["area"] else ""),
        subtitle=f"Share of the vote, with a 90% band. Dots are polls{sample}.",
        alt=f"Line chart of support from {long_date(dates[0])} to {long_date(dates[-1])}, "
        f"from {counted(len(polls), 'poll')}: {told}.",
        rows=[
            _row("trend", party["id"], mean, date, low, high)
            for party in parties
            for date, mean, low, high in zip(dates, party["mean"], party["low"], party["high"], strict=True)
        ]
        + [
            _row(
                "poll", party["id"], poll["percent"][party["id"]], poll["end_date"], pollster=poll["pollster"]
            )
            for poll in polls
            for party in parties
            if party["id"] in poll["percent"]
        ],
        drawing=draw_lines(width, series, date_ticks, "%"),
    )


def _row(
    kind: str,
    id: str,
    percent: float,
    date: str,
    low: float | None = None,
    high: float | None = None,
    pollster: str | None = None,
) -> Entry:
    return {
        "kind": kind,
        "id": id,
        "date": date,
        "percent": percent,
        "low": low,
        "high": high,
        "pollster": pollster,
    }


def _day(date: str) -> int:
    return datetime.date.fromisoformat(date).toordinal()
