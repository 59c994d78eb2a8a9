"""Each party's distribution of seats, against the majority line."""

import numpy as np

from seatcast.pages.charts.canvas import SMALL, Canvas, Scale, paint, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, INK, MUTED, PAPER, RULE, edge, mix
from seatcast.pages.subject import Entry, Subject, counted, seat_range

FEWEST_ROWS, MOST_ROWS = 4, 10
# Of the majority line: below this a distribution is a sliver.
SMALLEST_SHOWN = 0.05
ROW, BARS, TOP = 58, 32, 24
# Seat counts less likely than this would be too low to see.
LEAST_DRAWN = 1e-4
DWARFING = 5


def seats_chart(subject: Subject, width: float) -> Chart:
    contenders = [party for party in subject.ranked if party["p_any_seat"] >= 0.01] or subject.ranked
    visible = SMALLEST_SHOWN * subject.document["house"]["majority"]
    largest = contenders[:FEWEST_ROWS] + [
        one for one in contenders[FEWEST_ROWS:] if one["seats"]["high"] >= visible
    ]
    shown = [subject.entries[id] for id in subject.chosen if id in subject.entries] or largest[:MOST_ROWS]
    rest = 0 if subject.chosen else len(contenders) - len(shown)
    told = "; ".join(
        f"{subject.name(entry['id'])} {entry['seats']['median']:,} ({seat_range(entry['seats'])})"
        for entry in shown
    )
    return Chart(
        title="How many seats each could win",
        subtitle="Taller bars are likelier. The strong colour covers the middle 90% of simulated elections."
        + (" Smaller parties are not shown." if rest else ""),
        alt=f"Chart of seats, as a middle estimate and a 90% range: {told}. A majority takes {subject.majority}.",
        rows=[
            {"id": entry["id"], "seats": seats, "probability": probability}
            for entry in shown
            for seats, probability in enumerate(entry["seats"]["distribution"])
            if probability
        ],
        drawing=_draw(subject, shown, width),
    )


def _draw(subject: Subject, shown: list[Entry], width: float) -> Canvas:
    canvas, line = Canvas(width), subject.document["house"]["majority"]
    most = max(line, *(_drawn(entry)[-1] for entry in shown))
    x = Scale(-0.5, 1.03 * most + 0.5, 4, width - 4)
    bottom = TOP + ROW * len(shown)
    for tick in x.ticks(56):
        canvas.line(x(tick), TOP, x(tick), bottom, FAINT)
        if x(tick) < width - 12:
            canvas.text(x(tick), bottom + 16, f"{tick:,.0f}", size=SMALL, colour=MUTED, anchor="middle")
    for row, entry in enumerate(shown, 1):
        _draw_bars(canvas, x, TOP + ROW * row, entry, subject.colour(entry["id"]))
    # The line runs between the last count that falls short and the first that does not.
    at, label = x(line - 0.5), f"Majority: {subject.majority}"
    canvas.line(at, TOP - 6, at, bottom, INK, dashed=True)
    half = text_width(label, SMALL, bold=True) / 2
    canvas.text(min(max(at, half), width - half), 12, label, size=SMALL, anchor="middle", bold=True)
    for row, entry in enumerate(shown):
        seats, y = entry["seats"], TOP + ROW * row + 19
        figures = counted(seats["median"], "seat") + (
            f" ({seat_range(seats)})" if seats["low"] < seats["high"] else ""
        )
        if _on_a_threshold(entry):
            figures += f", {subject.odds(seats['distribution'][0])} chance of none"
        canvas.text(0, y, subject.name(entry["id"]), bold=True, room=width, backed=True, then=figures)
    canvas.height = bottom + 22
    return canvas


def _draw_bars(canvas: Canvas, x: Scale, base: float, entry: Entry, colour: str) -> None:
    seats, counts = entry["seats"], _drawn(entry)
    tallest = max(seats["distribution"][_on_a_threshold(entry) :])
    heights = np.minimum(np.take(seats["distribution"], counts) / tallest, 1) * BARS
    bar = x.unit - 1 if x.unit > 5 else x.unit
    # A count that is all but sure would otherwise be a hairline.
    bar = max(bar, 2) if len(counts) < 4 else bar
    central = (counts >= seats["low"]) & (counts <= seats["high"])
    canvas.line(0, base, canvas.width, base, RULE)
    for part, style in ((~central, {"fill": mix(edge(colour), PAPER, 0.62)}), (central, paint(edge(colour)))):
        bars = zip((x(counts[part]) - bar / 2).tolist(), heights[part].tolist(), strict=True)
        path = "".join(f"M{left:.2f} {base}v{-height:.1f}h{bar:.2f}V{base}z" for left, height in bars)
        if path:
            canvas.add("path", None, d=path, **style)


def _on_a_threshold(entry: Entry) -> bool:
    """Whether the bar for no seats would dwarf the others. It is then cut short, and its figure is printed."""
    none, *some = entry["seats"]["distribution"]
    return none < 0.95 and none > DWARFING * max(some)


def _drawn(entry: Entry) -> np.ndarray:
    return np.flatnonzero(np.array(entry["seats"]["distribution"]) >= LEAST_DRAWN)
