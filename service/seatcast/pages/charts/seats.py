"""Each party's distribution of seats, against the majority line."""

import math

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
# Counts are pooled into bars of this many pixels at least: an electoral college's are otherwise all spikes.
NARROWEST = 4
# Seat counts less likely than this would be too low to see.
LEAST_DRAWN = 1e-4
DWARFING = 5


def seats_chart(subject: Subject, width: float) -> Chart:
    contenders = [side for side in subject.sides if side.seats.distribution[0] <= 0.99] or subject.sides
    largest = visible(subject, contenders)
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


def visible(subject: Subject, sides: list[Side]) -> list[Side]:
    """Those large enough to be seen on an axis that reaches the majority line."""
    least = SMALLEST_SHOWN * subject.document.house.majority
    return sides[:FEWEST_ROWS] + [one for one in sides[FEWEST_ROWS:] if one.seats.high >= least]


def _seats_of(sides: list[Side]) -> dict[str, SeatEstimate]:
    return {side.id: side.seats for side in sides}


def _draw(subject: Subject, shown: dict[str, SeatEstimate], width: float) -> Canvas:
    canvas, line, y = Canvas(width), subject.document.house.majority, float(TOP)
    most = max(line, *(_drawn(seats)[-1] for seats in shown.values()))
    least = min(line, *(_drawn(seats)[0] for seats in shown.values()))
    # Two rivals near the line would otherwise share the end of an empty axis.
    x = Scale((0.95 * least if least > most / 2 else 0) - 0.5, 1.03 * most + 0.5, 4, width - 4)
    height = BARS * (2 if len(shown) <= 2 else 1)
    for id, seats in shown.items():
        figures = subject.terms.seats(seats.median) + (f" ({span(seats)})" if seats.low < seats.high else "")
        if _on_a_threshold(seats):
            figures = _(
                "{seats}, {chance} chance of none", seats=figures, chance=subject.odds(seats.distribution[0])
            )
        y = canvas.caption(y + 6, subject.name(id), figures) + height + 2
        _draw_bars(canvas, x, round(y), height, seats, line, subject.colour(id))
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


def _draw_bars(
    canvas: Canvas, x: Scale, base: float, tallest: float, seats: SeatEstimate, line: int, colour: str
) -> None:
    canvas.line(0, base, canvas.width, base, RULE)
    counts = _drawn(seats)
    if _on_a_threshold(seats):
        # It is too tall to draw, so it is made wide.
        canvas.box(0, base - tallest, max(x(0.5), 12), tallest, edge(colour))
        counts = counts[1:]
    # No bar lies across the majority line.
    pooled = math.ceil(NARROWEST / x.unit)
    firsts, bar_of = np.unique(counts - (counts - line) % pooled, return_inverse=True)
    chances = np.bincount(bar_of, np.take(seats.distribution, counts))
    heights = tallest * chances / chances.max(initial=LEAST_DRAWN)
    lefts, rights = x(firsts.clip(0) - 0.5) + 0.4, x(firsts + pooled - 0.5) - 0.4
    central = (firsts + pooled > seats.low) & (firsts <= seats.high)
    for part, opacity in ((~central, 0.38), (central, 1)):
        bars = zip(lefts[part].tolist(), heights[part].tolist(), rights[part].tolist(), strict=True)
        if path := "".join(f"M{left:.1f} {base}v{-up:.1f}H{right:.1f}V{base}z" for left, up, right in bars):
            canvas.add("path", d=path, fill=edge(colour), fill_opacity=opacity)


def _on_a_threshold(seats: SeatEstimate) -> bool:
    """Whether the bar for no seats would dwarf the others. It is then cut short, and its figure is printed."""
    none, *some = seats.distribution
    return none < 0.95 and none > DWARFING * max(some)


def _drawn(seats: SeatEstimate) -> np.ndarray:
    return np.flatnonzero(np.array(seats.distribution) >= LEAST_DRAWN)
