"""The calibration plot: how often each central interval held the result, against what it claimed."""

from pathlib import Path

import numpy as np

from seatcast.features.backtests.summary import Backtest, HorizonScores
from seatcast.pages.charts.canvas import SMALL, Canvas, Key, Scale, polyline
from seatcast.pages.charts.chart import Chart, render
from seatcast.pages.colours import MUTED

COLOURS = {"model": "#1f5fa8", "baseline": "#c8641e"}
SIDE, PANEL, COLUMNS = 200, 270, 3


def save_calibration(backtest: Backtest, path: Path) -> None:
    horizons = [scores for scores in backtest.horizons if scores.parties]
    canvas = Canvas(PANEL * min(len(horizons), COLUMNS))
    top = canvas.legend(0, [Key(colour, name) for name, colour in COLOURS.items()]) + 6
    for at, scores in enumerate(horizons):
        _draw_panel(canvas, scores, PANEL * (at % COLUMNS) + 40, top + PANEL * (at // COLUMNS) + 40)
    canvas.height = top + PANEL * -(-len(horizons) // COLUMNS)
    reading = "The share of results inside each central interval, by the probability that it claimed."
    chart = Chart("Calibration of vote shares", f"{reading} The diagonal is ideal.", reading, [], canvas)
    path.write_bytes(render(chart, path.suffix[1:], ""))


def _draw_panel(canvas: Canvas, scores: HorizonScores, left: float, top: float) -> None:
    x, y = Scale(0, 1, left, left + SIDE), Scale(0, 1, top + SIDE, top)
    canvas.text(left, top - 26, f"{scores.horizon} day{'s' * (scores.horizon != 1)} before", bold=True)
    canvas.text(
        left, top - 10, f"{scores.parties} results, {scores.elections} elections", size=SMALL, colour=MUTED
    )
    for tick in (0, 0.25, 0.5, 0.75, 1):
        canvas.line(x(0), y(tick), x(1), y(tick), "#ddd")
        canvas.text(x(0) - 5, y(tick) + 4, f"{tick:.0%}", size=SMALL, colour=MUTED, anchor="end")
        canvas.text(x(tick), y(0) + 16, f"{tick:.0%}", size=SMALL, colour=MUTED, anchor="middle")
    canvas.line(x(0), y(0), x(1), y(1), MUTED, dashed=True)
    for name, colour in COLOURS.items():
        if getattr(scores, name):
            claimed, held = np.array([(row.level, getattr(row, name)) for row in scores.calibration]).T
            canvas.add("path", d=polyline(x(claimed), y(held)), fill="none", stroke=colour, stroke_width=2)
            canvas.dots(zip(x(claimed), y(held), strict=True), 3, fill=colour)
