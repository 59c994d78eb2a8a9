"""The house in one simulated election. Averages would not do: they need not add up to any possible house."""

import math
from collections import Counter

import numpy as np

from seatcast.pages.charts.canvas import Canvas, Key, paint, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import INK, LOCAL, MUTED
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, ngettext, number

INNER = 0.42
MOST_IN_LEGEND = 20
LARGEST_DOT = 0.075


def hemicycle_chart(subject: Subject, width: float) -> Chart:
    seated = {party: seats for party, seats in subject.typical_seats.items() if seats}
    line, house = int(subject.draws().majority_line()[subject.typical]), sum(seated.values())
    by_side: Counter[str] = Counter()
    for party, seats in seated.items():
        by_side[subject.side_of[party]] += seats
    named, canvas = dict(by_side.most_common(MOST_IN_LEGEND)), Canvas(width)
    canvas.keys = counted_keys(subject, by_side)
    colours = [
        subject.colour(side) if side in named else LOCAL for side in map(subject.side_of.__getitem__, seated)
    ]
    tips = [f"{subject.name(party)}: {subject.terms.seats(seats)}" for party, seats in seated.items()]
    canvas.height = _draw_seats(
        canvas, list(seated.values()), colours, tips, _(subject.terms.line, seats=line)
    )
    values = {
        "seats": subject.terms.seats(house),
        "figures": ", ".join(f"{key.name} {key.figure}" for key in canvas.keys),
    }
    if subject.final:
        alt = _("Seating chart of the result, with {seats}: {figures}.", **values)
    else:
        alt = _("Seating chart of one typical simulated election, with {seats}: {figures}.", **values)
    return Chart(
        title=_("The new house") if subject.final else _("A typical result"),
        subtitle=" ".join(filter(None, (_("Each dot is a seat."), which_draw(subject)))),
        alt=f"{alt} {_(subject.terms.line_sentence, seats=line)}",
        rows=[{"id": id, "seats": seats, "draw": subject.typical} for id, seats in seated.items()],
        drawing=canvas,
    )


def counted_keys(subject: Subject, counts: Counter[str]) -> list[Key]:
    """A legend that adds up, with the smallest as one."""
    named = counts.most_common(MOST_IN_LEGEND)
    rest = counts.total() - sum(count for _id, count in named)
    keys = [Key(subject.colour(id), subject.name(id), number(count)) for id, count in named]
    return keys + [Key(LOCAL, _("Others"), number(rest))] * bool(rest)


def which_draw(subject: Subject) -> str:
    if subject.final:
        return ""
    return ngettext(
        "It is one of {count} simulated election, chosen for being close to the middle estimates.",
        "It is one of {count} simulated elections, chosen for being close to the middle estimates.",
        len(subject.draws()),
    )


def _draw_seats(canvas: Canvas, seats: list[int], colours: list[str], tips: list[str], line: str) -> float:
    house = sum(seats)
    angles, radii, dot = lay_out_seats(house)
    middle = canvas.width / 2
    radius = (min(middle, 200 if house < 60 else 320) - 1) / (1 + dot)
    base = radius * (1 + dot) + 8
    points = np.column_stack(
        [middle - radius * radii * np.cos(angles), base - radius * radii * np.sin(angles)]
    )
    for own, colour, tip in zip(np.split(points, np.cumsum(seats)), colours, tips, strict=False):
        canvas.dots(own.tolist(), max(radius * dot, 0.5), tip, **paint(colour))
    hollow = radius * (radii.min() - dot)
    if house > 1:
        canvas.line(middle, 0, middle, base - hollow + 6, INK, dashed=True)
    size, bottom = max(radius / 7.5, 22), base + max(radius * dot, 6)
    # A long label goes under the seats.
    y = base + 3 if text_width(line, 12) < 2 * hollow - 6 else bottom + 14
    canvas.text(
        middle, min(y - 12 - 0.32 * size, base - 2), number(house), size=size, anchor="middle", bold=True
    )
    canvas.text(middle, y, line, size=12, colour=MUTED, anchor="middle")
    return max(bottom, y + 5)


def lay_out_seats(house: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Each seat's angle and radius, from left to right, and the radius of a dot. The outer row's radius is 1."""
    # With this many rows, seats are as far apart along a row as the rows are.
    rows = max(round(math.sqrt(2 * house * (1 - INNER) / (math.pi * (1 + INNER)))), 1)
    radii = np.linspace(1, INNER + (1 - INNER) / rows / 2, rows)
    counts = np.diff(np.rint(house * radii.cumsum() / radii.sum()).astype(int), prepend=0)
    angles = np.concatenate(
        [np.linspace(0, np.pi, count) if count > 1 else [np.pi / 2] * count for count in counts]
    )
    order = np.argsort(angles.round(9), kind="stable")
    along = (np.pi * radii / np.maximum(counts - 1, 1)).min()
    across = radii[0] - radii[1] if rows > 1 else 1
    return angles[order], np.repeat(radii, counts)[order], min(0.43 * min(along, across), LARGEST_DOT)
