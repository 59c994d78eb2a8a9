"""Each party's distribution of seats, against the majority line."""

import numpy as np

from seatcast.engine.arrays.estimates import SeatEstimate
from seatcast.pages.charts.canvas import SMALL, Canvas, Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, INK, RULE, edge
from seatcast.pages.figures import span
from seatcast.pages.sides import Side
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, number

FEWEST_ROWS, MOST_ROWS = 4, 10
# Of the majority line: below this a distribution is a sliver.
SMALLEST_SHOWN = 0.05
BARS, TOP = 32, 24
# Seat counts less likely than this would be too low to see.
LEAST_DRAWN = 1e-4
DWARFING = 5


def seats_chart(subject: Subject, width: float) -> Chart:
    contenders = [side for side in subject.sides if side.seats.distribution[0] <= 0.99] or subject.sides
    visible = SMALLEST_SHOWN * subject.document.house.majority
    largest = contenders[:FEWEST_ROWS] + [
        one for one in contenders[FEWEST_ROWS:] if one.seats.high >= visible
    ]
    known = _seats_of(subject.sides + subject.coalitions) | {
        id: one.seats for id, one in subject.parties.items()
    }
    shown = {id: known[id] for id in subject.chosen if id in known} or _seats_of(largest[:MOST_ROWS])
    rest = 0 if subject.chosen else len(contenders) - len(shown)
    told = "; ".join(
        f"{subject.name(id)} {number(seats.median)} ({span(seats)})" for id, seats in shown.items()
    )
    reading = _("Taller bars are likelier. The strong colour covers the middle 90% of simulated elections.")
    alt = _("Chart of seats, as a middle estimate and a 90% range: {figures}.", figures=told)
    return Chart(
        title=_(subject.terms.distributions),
        subtitle=" ".join([reading, _("Smaller parties are not shown.")]) if rest else reading,
        alt=f"{alt} {subject.line_sentence}",
        rows=[
            {"id": id, "seats": count, "probability": probability}
            for id, seats in shown.items()
            for count, probability in enumerate(seats.distribution)
            if probability
        ],
        drawing=_draw(subject, shown, width),
    )


def _seats_of(sides: list[Side]) -> dict[str, SeatEstimate]:
    return {side.id: side.seats for side in sides}


def _draw(subject: Subject, shown: dict[str, SeatEstimate], width: float) -> Canvas:
    canvas, line, y = Canvas(width), subject.document.house.majority, float(TOP)
    most = max(line, *(_drawn(seats)[-1] for seats in shown.values()))
    x = Scale(-0.5, 1.03 * most + 0.5, 4, width - 4)
    for id, seats in shown.items():
        figures = subject.terms.seats(seats.median) + (f" ({span(seats)})" if seats.low < seats.high else "")
        if _on_a_threshold(seats):
            figures = _(
                "{seats}, {chance} chance of none", seats=figures, chance=subject.odds(seats.distribution[0])
            )
        y = canvas.caption(y + 6, subject.name(id), figures) + BARS + 2
        _draw_bars(canvas, x, round(y), seats, subject.colour(id))
    # The line runs between the last count that falls short and the first that does not.
    canvas.behind(canvas.line(x(line - 0.5), TOP - 6, x(line - 0.5), y, INK, dashed=True))
    canvas.centred(
        x(line - 0.5), 12, _(subject.terms.line_label, seats=subject.majority), SMALL, INK, bold=True
    )
    for tick in x.ticks(56):
        canvas.behind(canvas.line(x(tick), TOP, x(tick), y, FAINT))
        if x(tick) < width - 12:
            canvas.centred(x(tick), y + 16, number(tick))
    canvas.height = y + 22
    return canvas


def _draw_bars(canvas: Canvas, x: Scale, base: float, seats: SeatEstimate, colour: str) -> None:
    counts = _drawn(seats)
    tallest = max(seats.distribution[_on_a_threshold(seats) :])
    heights = np.minimum(np.take(seats.distribution, counts) / tallest, 1) * BARS
    bar = x.unit - 1 if x.unit > 5 else x.unit
    # A count that is all but sure would otherwise be a hairline.
    bar = max(bar, 2) if len(counts) < 4 else bar
    central = (counts >= seats.low) & (counts <= seats.high)
    canvas.line(0, base, canvas.width, base, RULE)
    if _on_a_threshold(seats):
        # It is too tall to draw, so it is made wide.
        canvas.box(0, base - BARS, max(x(0.5), 12), BARS, edge(colour))
    for part, opacity in ((~central, 0.38), (central, 1)):
        bars = zip((x(counts[part]) - bar / 2).tolist(), heights[part].tolist(), strict=True)
        if path := "".join(f"M{left:.2f} {base}v{-height:.1f}h{bar:.2f}V{base}z" for left, height in bars):
            canvas.add("path", d=path, fill=edge(colour), fill_opacity=opacity)


def _on_a_threshold(seats: SeatEstimate) -> bool:
    """Whether the bar for no seats would dwarf the others. It is then cut short, and its figure is printed."""
    none, *some = seats.distribution
    return none < 0.95 and none > DWARFING * max(some)


def _drawn(seats: SeatEstimate) -> np.ndarray:
    return np.flatnonzero(np.array(seats.distribution) >= LEAST_DRAWN)
