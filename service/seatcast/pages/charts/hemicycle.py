"""The house in one simulated election. Averages would not do: they need not add up to any possible house."""

import math

import numpy as np

from seatcast.pages.charts.canvas import Canvas, paint
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import INK, LOCAL, MUTED
from seatcast.pages.subject import Subject, counted

INNER = 0.42
MOST_IN_LEGEND = 20
LARGEST_DOT = 0.075


def hemicycle_chart(subject: Subject, width: float) -> Chart:
    draws = subject.draws()
    draw = draws.typical()
    seated = {
        party: seats
        for party, seats in zip(draws.parties, draws.seats[:, draw].tolist(), strict=True)
        if seats
    }
    line = int(draws.majority_line()[draw])
    by_size = sorted(seated, key=lambda party: -seated[party])
    named, rest = by_size[:MOST_IN_LEGEND], sum(seated[party] for party in by_size[MOST_IN_LEGEND:])
    legend = [(subject.colour(party), subject.name(party), f"{seated[party]:,}") for party in named]
    legend += [(LOCAL, "Others", f"{rest:,}")] if rest else []

    canvas = Canvas(width)
    colours = [subject.colour(party) if party in named else LOCAL for party in seated]
    tips = [f"{subject.name(party)}: {counted(seats, 'seat')}" for party, seats in seated.items()]
    bottom = _draw_seats(canvas, list(seated.values()), colours, tips, line)
    canvas.height = canvas.legend(bottom + 12, legend)
    told = ", ".join(f"{name} {seats}" for _, name, seats in legend)
    kind = "the result" if subject.final else "one typical simulated election"
    return Chart(
        title="The new house" if subject.final else "A typical result",
        subtitle="Each dot is a seat."
        + (
            ""
            if subject.final
            else f" Of {len(draws):,} simulated elections, this one is nearest to the average."
        ),
        alt=f"Seating chart of {kind}, with {counted(sum(seated.values()), 'seat')}: {told}. "
        f"A majority takes {line:,}.",
        rows=[{"id": party, "seats": seats, "draw": draw} for party, seats in seated.items()],
        drawing=canvas,
    )


def _draw_seats(canvas: Canvas, seats: list[int], colours: list[str], tips: list[str], line: int) -> float:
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
    if house > 1:
        canvas.line(middle, 0, middle, base - radius * (radii.min() - dot) + 6, INK, dashed=True)
    size = max(radius / 7.5, 22)
    canvas.text(middle, base - 14, f"{house:,}", size=size, anchor="middle", bold=True)
    canvas.text(middle, base + 3, f"{line:,} for a majority", size=12, colour=MUTED, anchor="middle")
    return base + max(radius * dot, 6)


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
