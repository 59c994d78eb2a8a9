"""The forecast vote shares with their ranges."""

from seatcast.pages.charts.canvas import SMALL, Canvas, Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, MUTED, PAPER, edge, mix
from seatcast.pages.subject import Subject

MOST_ROWS = 12
ROW = 36


def shares_chart(subject: Subject, width: float) -> Chart:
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
        rows=[{"id": party["id"], **party["percent"]} for party in shown],
        drawing=canvas,
    )
