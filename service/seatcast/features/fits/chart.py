"""A sweep as a chart: a line of seats against vote share for each concentration."""

from itertools import groupby
from typing import Any

import numpy as np

from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import Series, draw_lines, number_ticks
from seatcast.pages.colours import mix

SPREAD_COLOUR, PACKED_COLOUR = "#e5a00d", "#273a75"


def sweep_rows(sweep: dict[str, Any]) -> list[dict[str, Any]]:
    """A flat row for each point."""
    return [
        {
            "percent": point["percent"],
            "concentration": point["concentration"],
            **{f"seats_{name}": figure for name, figure in point["seats"].items()},
            "p_largest": point["p_largest"],
            "p_majority": point["p_majority"],
        }
        for point in sweep["points"]
    ]


def sweep_chart(sweep: dict[str, Any], width: float) -> Chart:
    rows, party, parameter = sweep_rows(sweep), sweep["party"], sweep["parameter"]
    lines = [(level, list(line)) for level, line in groupby(rows, lambda row: row["concentration"])]
    # A low alpha packs the vote, where a low gamma or eta spreads it.
    packing = np.linspace(0, 1, len(lines))[:: -1 if parameter == "alpha" else 1]
    series = []
    for (level, line), packed in zip(lines, packing, strict=True):
        x, mean, low, high = (
            np.array([row[name] for row in line], float)
            for name in ("percent", "seats_mean", "seats_low", "seats_high")
        )
        colour = mix(SPREAD_COLOUR, PACKED_COLOUR, packed)
        series.append(Series(parameter, f"{level:g}", colour, x, mean, (low, high)))
    told = "; ".join(
        f"with {parameter} {one.figure}, from {one.y[0]:.0f} to {one.y[-1]:.0f}" for one in series
    )
    return Chart(
        title=f"What a share of the vote brings {party}",
        subtitle="Average seats, with a 90% band, by share of the vote. A darker line is a more clustered vote.",
        alt=f"Line chart of seats for {party} at {series[0].x[0]:g}% to {series[0].x[-1]:g}% of the vote: {told}.",
        rows=rows,
        drawing=draw_lines(width, series, lambda scale: number_ticks(scale, "%")),
    )
