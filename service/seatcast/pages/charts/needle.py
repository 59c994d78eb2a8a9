"""A needle between the two outcomes that matter most."""

import math
from itertools import pairwise

from seatcast.pages import story
from seatcast.pages.charts.canvas import Canvas
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import INK, LOCAL, PAPER, edge
from seatcast.pages.subject import Subject
from seatcast.wording.language import _

# From the left: where each band of the dial starts, and how strong its colour is.
BANDS = (0, 0.1, 0.3, 0.45, 0.55, 0.7, 0.9, 1)
STRENGTHS = (1, 0.62, 0.32, 0.15, 0.32, 0.62, 1)
INNER = 0.66


def needle_chart(subject: Subject, width: float) -> Chart:
    # Parties keep their sides of the dial, whoever is ahead.
    order = [party.id for party in subject.document.parties]
    outcomes = story.question(subject)
    if (
        not subject.one_seat
        and all(one.side in order for one in outcomes)
        and order.index(outcomes[0].side or "") > order.index(outcomes[1].side or "")
    ):
        outcomes = outcomes[::-1]
    left, right = outcomes
    canvas, radius = Canvas(width), min(width / 2 - 40, 150)
    middle, base = width / 2, radius + 4

    def point(part: float, reach: float) -> str:
        return (
            f"{middle - reach * math.cos(math.pi * part):.1f} {base - reach * math.sin(math.pi * part):.1f}"
        )

    for band, (start, end) in enumerate(pairwise(BANDS)):
        side = left.side if end < 0.5 else right.side if start > 0.5 else None
        inner = INNER * radius
        path = (
            f"M{point(start, radius)}A{radius} {radius} 0 0 1 {point(end, radius)}"
            f"L{point(end, inner)}A{inner} {inner} 0 0 0 {point(start, inner)}z"
        )
        colour = edge(subject.colour(side)) if side else LOCAL
        canvas.add("path", d=path, fill=colour, fill_opacity=STRENGTHS[band], stroke=PAPER, stroke_width=2)
    # What is neither outcome leaves the needle in the middle.
    at = min(max((1 + right.probability - left.probability) / 2, 0.01), 0.99)
    path = f"M{point(at, 0.94 * radius)}L{point(at + 0.5, 5)}L{point(at - 0.5, 5)}z"
    # Its outline goes under it, or would swallow the tip.
    canvas.add("path", d=path, fill=INK, stroke=PAPER, stroke_width=2, paint_order="stroke")
    canvas.dots([(middle, base)], 7, fill=INK)
    for outcome, x in zip(outcomes, (middle - 0.83 * radius, middle + 0.83 * radius), strict=True):
        room = 2 * min(x, width - x, abs(middle - x) - 6)
        canvas.text(x, base + 32, subject.odds(outcome.probability), size=24, bold=True, anchor="middle")
        bottom = canvas.paragraph(base + 41, outcome.label, 13, INK, x=x, room=room, anchor="middle")
        canvas.height = max(canvas.height, bottom + 2)
    title = _("Where it is heading")
    told = "; ".join(f"{one.label} {subject.odds(one.probability)}" for one in outcomes)
    return Chart(
        title=title,
        subtitle=_("The forecast's chances, given all that is known so far."),
        alt=f"{title}: {told}.",
        rows=[{"outcome": one.label, "id": one.side, "probability": one.probability} for one in outcomes],
        drawing=canvas,
    )
