"""Lines with bands and dots, each named at its end or, where the names are long, in a legend."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.pages.charts.canvas import SMALL, Canvas, Key, Readout, Scale, polyline, text_width
from seatcast.pages.colours import FAINT, INK, MUTED, RULE, edge
from seatcast.pages.figures import share
from seatcast.wording.language import date_as, digits_of, number, percent

MOST_LINES, MOST_READINGS = 8, 400
LEFT, TOP, LABEL_GAP = 38, 10, 16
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
    return [(tick, _tick(tick, unit)) for tick in x.ticks(56, finest=1e-6)]


def date_ticks(x: Scale) -> list[tuple[float, str]]:
    """For days as ordinals."""
    first, last, gap = int(np.ceil(x.least)), int(x.most), 68 / x.unit
    if gap <= 21:
        step = next(step for step in (1, 2, 4, 7, 14, 21) if step >= gap)
        days = map(datetime.date.fromordinal, reversed(range(last, first - 1, -step)))
        return [(day.toordinal(), date_as("MMMd", day)) for day in days]
    step = next((step for step in (1, 2, 3, 6, 12, 24, 60, 120) if step * 38 >= gap), 12 * int(gap / 365 + 1))
    years = [datetime.date.fromordinal(day).year for day in (first, last)]
    months = (divmod(month, 12) for month in range(12 * years[0], 12 * years[1] + 12, step))
    starts = (datetime.date(year, month + 1, 1) for year, month in months)
    return [
        (day.toordinal(), date_as("y" if day.month == 1 else "MMM", day))
        for day in starts
        if first <= day.toordinal() <= last
    ]


def draw_lines(
    width: float,
    series: Sequence[Series],
    ticks: Ticks,
    unit: str = "",
    level: tuple[float, str] | None = None,
    label_of: Callable[[float], str] | None = None,
) -> Canvas:
    """`level` is a line across, with its label. With `label_of`, which names each x, a page gets a readout."""
    canvas = Canvas(width)
    bottom = TOP + max(min(0.55 * width, 380), 250, LABEL_GAP * len(series))
    labels = max(text_width(one.name, bold=True) + text_width(one.figure) for one in series) + 20
    if not (named := labels <= 0.33 * width):
        labels = max(text_width(one.figure, bold=True) for one in series) + 14
        canvas.keys = [Key(one.colour, one.name, one.figure) for one in series]
    across = np.concatenate([one.x for one in series])
    highs = [np.max(one.y if one.band is None else one.band[1]) for one in series]
    highs += [np.max(one.dots[:, 1], initial=0) for one in series if one.dots is not None]
    x = Scale(across.min(), across.max(), LEFT + 4, width - labels)
    lows = [np.min(one.y if one.band is None else one.band[0]) for one in series]
    lows += [np.min(one.dots[:, 1], initial=np.inf) for one in series if one.dots is not None]
    # Two rivals' lines would otherwise share the top of an empty chart.
    y = Scale(0.9 * min(lows) if min(lows) > max(highs) / 2 else 0, 1.04 * max(*highs, 1), bottom, TOP)
    for value in y.ticks(36):
        canvas.line(LEFT, y(value), x.end, y(value), FAINT if value else RULE)
        canvas.text(LEFT - 5, y(value) + 4, _tick(value, unit), size=SMALL, colour=MUTED, anchor="end")
    for value, label in ticks(x):
        canvas.line(x(value), bottom, x(value), bottom + 4, RULE)
        canvas.centred(x(value), bottom + 20, label)
    _draw_marks(canvas, series[::-1], x, y)
    levels = []
    if level and y.least < level[0] < y.most:
        canvas.line(LEFT, y(level[0]), x.end, y(level[0]), INK, dashed=True)
        # Its label is in the legend, as on the chart it would cover a party's line.
        levels = [Key(INK, level[1], mark="dashed")]
    canvas.keys += levels
    ends = np.array([y(one.y[-1]) for one in series])
    for one, end, at in zip(series, ends, spread_out(ends, TOP, bottom - 4), strict=True):
        canvas.dots([(x(one.x[-1]), end)], 3, fill=edge(one.colour))
        canvas.line(x.end + 1, end, x.end + 10, at, edge(one.colour))
        canvas.text(x.end + 12, at + 4, one.name if named else one.figure, bold=True, then=one.figure * named)
    if label_of and x.most > x.least:
        canvas.readout = _readout(
            series, x, label_of, (lambda y: share(y, level and level[0])) if unit == "%" else number
        )
        canvas.readout.keys.extend(levels)
        plot = {"x": x.start, "y": TOP, "width": x.end - x.start, "height": bottom - TOP}
        canvas.add("rect", None, None, class_="plot", fill="none", **plot)
    canvas.height = bottom + 26
    return canvas


def _tick(value: float, unit: str) -> str:
    return (percent if unit == "%" else number)(value, digits_of(value))


def _readout(
    series: Sequence[Series], x: Scale, label_of: Callable[[float], str], figure_of: Callable[[float], str]
) -> Readout:
    points = np.unique(np.concatenate([one.x for one in series]))
    points = points[:: -len(points) // MOST_READINGS][::-1].tolist()
    values = [dict(zip(one.x.tolist(), one.y.tolist(), strict=True)) for one in series]
    return Readout(
        keys=[Key(one.colour, one.name) for one in series],
        at=[round((point - x.least) / (x.most - x.least), 4) for point in points],
        labels=list(map(label_of, points)),
        figures=[[figure_of(own[at]) if at in own else "–" for at in points] for own in values],
    )


def _draw_marks(canvas: Canvas, series: Sequence[Series], x: Scale, y: Scale) -> None:
    # A point for every third pixel is all that can be seen.
    kept = [
        np.unique(np.linspace(0, len(one.x) - 1, int(canvas.width / 3)).round().astype(int)) for one in series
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
            canvas.dots(points, radius, fill=edge(one.colour), fill_opacity=0.45)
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
