"""Support over a survey's periods."""

import numpy as np

from seatcast.engine.declared.names import OTHERS
from seatcast.pages.charts.canvas import SMALL, Scale, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, draw_lines
from seatcast.pages.subject import Subject


def periods_chart(subject: Subject, width: float) -> Chart:
    periods = subject.document["periods"]
    labels = [period["period"] for period in periods]
    shares = [{party["id"]: party["percent"] for party in period["parties"]} for period in periods]
    largest = sorted(sorted(shares[-1].keys() - {OTHERS}), key=lambda id: -shares[-1][id]["mean"])
    ids = [id for id in largest if id in subject.chosen] or largest[:MOST_LINES]
    raw = [period["raw_percent"] or {} for period in periods]
    answered = [at for at, said in enumerate(raw) if any(said.values())]
    series = []
    for id in ids:
        mean, low, high = (np.array([one[id][name] for one in shares]) for name in ("mean", "low", "high"))
        dots = np.reshape([(at, raw[at][id]) for at in answered], (-1, 2))
        figure, x = f"{mean[-1]:.0f}%", np.arange(len(periods))
        series.append(Series(subject.name(id), figure, subject.colour(id), x, mean, (low, high), dots))

    def ticks(x: Scale) -> list[tuple[float, str]]:
        return [
            (at, labels[int(at)]) for at in x.ticks(max(text_width(label, SMALL) for label in labels) + 12)
        ]

    told = "; ".join(f"{one.name} from {one.y[0]:.0f}% to {one.figure}" for one in series)
    return Chart(
        title="Support over time",
        subtitle="Share of the vote in each period of the survey, with a 90% band. Dots are the raw answers.",
        alt=f"Line chart of support from period {labels[0]} to {labels[-1]}: {told}.",
        rows=[
            {"period": period["period"], "id": id, **one[id], "raw_percent": said.get(id)}
            for id in ids
            for period, one, said in zip(periods, shares, raw, strict=True)
        ],
        drawing=draw_lines(width, series, ticks, "%"),
    )
