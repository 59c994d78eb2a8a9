"""Support over time with its polls or, from a model that follows no trend, the forecast shares."""

import datetime

import numpy as np

from seatcast.pages.charts.canvas import SMALL, Canvas, Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import Series, date_ticks, draw_lines
from seatcast.pages.colours import FAINT, MUTED, PAPER, edge, mix
from seatcast.pages.subject import Entry, Subject, counted, long_date

MOST_LINES = 8
MOST_ROWS = 12
MOST_DOTS = 2400
ROW = 36


def trend_chart(subject: Subject, width: float) -> Chart:
    trend = subject.document.get("trend")
    ids = (
        [id for id in subject.polled if id in subject.chosen]
        if subject.chosen
        else subject.polled[:MOST_LINES]
    )
    if not trend or len(trend["dates"]) < 2 or not ids:
        return _shares_chart(subject, width)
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


def _shares_chart(subject: Subject, width: float) -> Chart:
    largest = sorted(subject.document["parties"], key=lambda party: -party["percent"]["mean"])
    shown = [party for party in largest if party["id"] in subject.chosen] or largest[:MOST_ROWS]
    canvas, bottom = Canvas(width), ROW * len(shown) + 4
    x = Scale(0, 1.04 * max(1, *(party["percent"]["high"] for party in shown)), 8, width - 16)
    for tick in x.ticks(56):
        canvas.line(x(tick), 0, x(tick), bottom, FAINT)
        canvas.text(x(tick), bottom + 16, f"{tick:g}%", size=SMALL, colour=MUTED, anchor="middle")
    told = []
    for row, party in enumerate(shown):
        share, colour, y = party["percent"], edge(subject.colour(party["id"])), ROW * row
        low, high = f"{share['low']:.1f}", f"{share['high']:.1f}"
        figures = f"{share['mean']:.1f}%" + (f" ({low} to {high})" if low != high else "")
        canvas.text(0, y + 15, party["name"], bold=True, room=width, backed=True, then=figures)
        span = x(share["high"]) - x(share["low"])
        canvas.add(
            "rect", x=x(share["low"]), y=y + 22, width=span, height=8, rx=4, fill=mix(colour, PAPER, 0.55)
        )
        canvas.dots([(x(share["mean"]), y + 26)], 5, fill=colour)
        told.append(f"{party['name']} {figures}")
    canvas.height = bottom + 22
    return Chart(
        title="Share of the vote",
        subtitle="The average of the simulated elections, and the range of the middle 90% of them.",
        alt=f"Chart of vote shares with their 90% ranges: {'; '.join(told)}.",
        rows=[
            _row(
                "forecast", party["id"], share["mean"], subject.document["as_of"], share["low"], share["high"]
            )
            for party in shown
            for share in [party["percent"]]
        ],
        drawing=canvas,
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
