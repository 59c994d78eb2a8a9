"""Lines with bands and dots, each named at its end."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.pages.charts.canvas import SMALL, Canvas, Scale, polyline, text_width
from seatcast.pages.colours import FAINT, MUTED, PAPER, RULE, edge, mix

MOST_LINES = 8
LEFT, TOP, LABEL_GAP = 38, 10, 15
Ticks = Callable[[Scale], list[tuple[float, str]]]


@dataclass(frozen=True)
class Series:
    name: str
    figure: str
    """Printed after the name."""
    colour: str
    x: np.ndarray
    y: np.ndarray
    band: tuple[np.ndarray, np.ndarray] | None = None
    dots: np.ndarray | None = None
    """By dot: x and y."""


def number_ticks(x: Scale, unit: str = "") -> list[tuple[float, str]]:
    return [(tick, f"{tick:g}{unit}") for tick in x.ticks(56, finest=1e-6)]


def date_ticks(x: Scale) -> list[tuple[float, str]]:
    """For days as ordinals."""
    first, last, gap = int(np.ceil(x.least)), int(x.most), 62 / x.unit
    if gap <= 14:
        step = next(step for step in (1, 2, 4, 7, 14) if step >= gap)
        days = map(datetime.date.fromordinal, reversed(range(last, first - 1, -step)))
        return [(day.toordinal(), f"{day.day} {day:%b}") for day in days]
    step = next(
        (step for step in (1, 2, 3, 6, 12, 24, 60, 120) if step * 30.5 >= gap), 12 * int(gap / 365 + 1)
    )
    years = [datetime.date.fromordinal(day).year for day in (first, last)]
    months = (divmod(month, 12) for month in range(12 * years[0], 12 * years[1] + 12, step))
    starts = (datetime.date(year, month + 1, 1) for year, month in months)
    return [
        (day.toordinal(), f"{day:%Y}" if day.month == 1 else f"{day:%b}")
        for day in starts
        if first <= day.toordinal() <= last
    ]


def draw_lines(
    width: float, series: Sequence[Series], ticks: Ticks, unit: str = "", most: float | None = None
) -> Canvas:
    """The vertical axis runs from zero to `most`, or to just above the highest mark."""
    canvas = Canvas(width)
    bottom = TOP + max(min(0.55 * width, 380), 250, LABEL_GAP * len(series))
    labels = min(max(text_width(f"{one.name} {one.figure}", bold=True) for one in series) + 18, 0.33 * width)
    across = np.concatenate([one.x for one in series])
    highs = [np.max(one.y if one.band is None else one.band[1]) for one in series]
    highs += [np.max(one.dots[:, 1], initial=0) for one in series if one.dots is not None]
    x = Scale(across.min(), across.max(), LEFT + 4, width - labels)
    y = Scale(0, most or 1.04 * max(*highs, 1), bottom, TOP)
    for value in y.ticks(36):
        canvas.line(LEFT, y(value), x.end, y(value), FAINT if value else RULE)
        canvas.text(LEFT - 5, y(value) + 4, f"{value:g}{unit}", size=SMALL, colour=MUTED, anchor="end")
    for value, label in ticks(x):
        canvas.line(x(value), bottom, x(value), bottom + 4, RULE)
        canvas.text(x(value), bottom + 18, label, size=SMALL, colour=MUTED, anchor="middle")
    _draw_marks(canvas, series[::-1], x, y)
    ends = np.array([y(one.y[-1]) for one in series])
    for one, end, at in zip(series, ends, spread_out(ends, TOP, bottom - 4), strict=True):
        canvas.dots([(x(one.x[-1]), end)], 3, fill=edge(one.colour))
        canvas.line(x.end + 1, end, x.end + 10, at, edge(one.colour))
        canvas.text(x.end + 12, at + 4, one.name, bold=True, room=labels - 12, then=one.figure)
    canvas.height = bottom + 24
    return canvas


def _draw_marks(canvas: Canvas, series: Sequence[Series], x: Scale, y: Scale) -> None:
    # A point for every other pixel is all that can be seen.
    kept = [
        np.unique(np.linspace(0, len(one.x) - 1, int(canvas.width / 2)).round().astype(int)) for one in series
    ]
    for one, at in zip(series, kept, strict=True):
        if one.band is not None:
            low, high = (side[at] for side in one.band)
            outline = polyline(x(np.r_[one.x[at], one.x[at][::-1]]), y(np.r_[high, low[::-1]]))
            canvas.add("path", d=outline + "z", fill=edge(one.colour), fill_opacity=0.13)
    for one in series:
        if one.dots is not None and len(one.dots):
            points = zip(x(one.dots[:, 0]).tolist(), y(one.dots[:, 1]).tolist(), strict=True)
            radius = 3 if len(one.dots) < 40 else 1.8
            canvas.dots(points, radius, fill=mix(edge(one.colour), PAPER, 0.42))
    for one, at in zip(series, kept, strict=True):
        path = polyline(x(one.x[at]), y(one.y[at]))
        canvas.add(
            "path",
            one.name,
            d=path,
            fill="none",
            stroke=edge(one.colour),
            stroke_width=2.2,
            stroke_linejoin="round",
        )


def spread_out(wanted: np.ndarray, top: float, bottom: float) -> np.ndarray:
    """Positions near to those wanted, in the same order, and a label's height apart."""
    order = wanted.argsort(kind="stable")
    steps = LABEL_GAP * np.arange(len(wanted))
    slack = wanted[order] - steps
    level = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return (level.clip(top, bottom - steps[-1]) + steps)[order.argsort()]
