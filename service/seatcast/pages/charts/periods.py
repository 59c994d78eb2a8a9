"""Support over a survey's periods."""

from dataclasses import asdict

import numpy as np

from seatcast.engine.declared.names import OTHERS
from seatcast.pages.charts.canvas import SMALL, Scale, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, draw_lines
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, percent


def periods_chart(subject: Subject, width: float) -> Chart:
    periods = subject.document.periods
    labels = [period.period for period in periods]
    shares = [{party.id: party.percent for party in period.parties} for period in periods]
    largest = sorted(sorted(shares[-1].keys() - {OTHERS}), key=lambda id: -shares[-1][id].mean)
    ids = [id for id in largest if id in subject.chosen] or largest[:MOST_LINES]
    raw = [period.raw_percent or {} for period in periods]
    answered = [at for at, said in enumerate(raw) if any(said.values())]
    series = []
    for id in ids:
        mean, low, high = np.array([(one[id].mean, one[id].low, one[id].high) for one in shares]).T
        dots = np.reshape([(at, raw[at][id]) for at in answered], (-1, 2))
        x = np.arange(len(periods))
        series.append(
            Series(subject.name(id), percent(mean[-1]), subject.colour(id), x, mean, (low, high), dots)
        )

    def ticks(x: Scale) -> list[tuple[float, str]]:
        return [
            (at, labels[int(at)]) for at in x.ticks(max(text_width(label, SMALL) for label in labels) + 12)
        ]

    told = "; ".join(
        _("{name} from {first} to {last}", name=one.name, first=percent(one.y[0]), last=one.figure)
        for one in series
    )
    return Chart(
        title=_("Support over time"),
        subtitle=_(
            "Share of the vote in each period of the survey, with a 90% band. Dots are the raw answers."
        ),
        alt=_(
            "Line chart of support from period {first} to {last}: {figures}.",
            first=labels[0],
            last=labels[-1],
            figures=told,
        ),
        rows=[
            {"period": period.period, "id": id, **asdict(one[id]), "raw_percent": said.get(id)}
            for id in ids
            for period, one, said in zip(periods, shares, raw, strict=True)
        ],
        drawing=draw_lines(width, series, ticks, "%", label_of=lambda at: labels[int(at)]),
    )
